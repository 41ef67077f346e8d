// Reading debug info, which LLVM's C API can only write. The Rust side is source_type.rs, which defines the JSON.

#include <llvm-c/Core.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/JSON.h>

using namespace llvm;

namespace {

json::Value describe_type(const DIType *type, bool by_value);

/// The size and the alignment in bits that C gives a type, or zeros if its own layout is another.
std::pair<uint64_t, uint64_t> natural_layout(const DIType *type) {
  if (const auto *derived = dyn_cast_or_null<DIDerivedType>(type); derived && !type->getSizeInBits())
    return natural_layout(derived->getBaseType());
  const auto *composite = dyn_cast_or_null<DICompositeType>(type);
  const uint64_t size = type ? type->getSizeInBits() : 0;
  if (!composite || composite->getTag() == dwarf::DW_TAG_enumeration_type)
    return {size, size};
  if (composite->getTag() == dwarf::DW_TAG_array_type)
    return {size, natural_layout(composite->getBaseType()).second};

  uint64_t end = 0, alignment = 8;
  for (const DINode *element : composite->getElements()) {
    const auto *member = dyn_cast<DIDerivedType>(element);
    if (!member || member->getTag() != dwarf::DW_TAG_member || member->isBitField() || member->getName().empty())
      return {};
    const auto [own_size, own_alignment] = natural_layout(member->getBaseType());
    const bool overlaps = composite->getTag() == dwarf::DW_TAG_union_type;
    if (!own_alignment || member->getOffsetInBits() != (overlaps ? 0 : alignTo(end, own_alignment)))
      return {};
    end = std::max(end, member->getOffsetInBits() + own_size);
    alignment = std::max(alignment, own_alignment);
  }
  if (!size || alignTo(end, alignment) != size || composite->getAlignInBits() > alignment)
    return {};
  return {size, alignment};
}

json::Value describe_record(const DICompositeType &record, bool by_value) {
  json::Value members = nullptr;
  if (by_value && natural_layout(&record).first) {
    members = json::Array();
    for (const DINode *element : record.getElements()) {
      const auto *member = cast<DIDerivedType>(element);
      members.getAsArray()->push_back(json::Array{member->getName(), describe_type(member->getBaseType(), true)});
    }
  }
  const bool is_scoped = isa_and_nonnull<DINamespace, DICompositeType, DILocalScope>(record.getScope());
  return json::Object{{"kind", "record"},
                      {"keyword", record.getTag() == dwarf::DW_TAG_union_type ? "union" : "struct"},
                      {"name", is_scoped ? "" : record.getName()},
                      {"members", std::move(members)}};
}

json::Value describe_array(const DICompositeType &array, bool by_value) {
  json::Array lengths;
  for (const DINode *element : array.getElements()) {
    const auto *range = dyn_cast<DISubrange>(element);
    const auto *count = range ? dyn_cast_if_present<ConstantInt *>(range->getCount()) : nullptr;
    lengths.push_back(count && !count->isNegative() ? json::Value(count->getZExtValue()) : nullptr);
  }
  return json::Object{
      {"kind", "array"}, {"of", describe_type(array.getBaseType(), by_value)}, {"lengths", std::move(lengths)}};
}

/// The list starts with the result, and ends with a null if the function is variadic.
json::Value describe_function(const DISubroutineType &function, bool by_value) {
  const auto types = function.getTypeArray();
  const bool is_variadic = types.size() > 1 && !types[types.size() - 1];
  json::Array parameters;
  for (unsigned index = 1; index + is_variadic < types.size(); ++index)
    parameters.push_back(describe_type(types[index], by_value));
  return json::Object{{"kind", "function"},
                      {"result", describe_type(types.size() ? types[0] : nullptr, by_value)},
                      {"parameters", std::move(parameters)},
                      {"is_variadic", is_variadic}};
}

/// Members are not followed behind a pointer, which is the only way for a type to lead back to itself.
json::Value describe_type(const DIType *type, bool by_value) {
  if (!type)
    return json::Object{{"kind", "void"}};
  if (const auto *basic = dyn_cast<DIBasicType>(type))
    return json::Object{{"kind", "basic"},
                        {"name", basic->getName()},
                        {"encoding", dwarf::AttributeEncodingString(basic->getEncoding()).str()},
                        {"bits", basic->getSizeInBits()}};
  if (const auto *function = dyn_cast<DISubroutineType>(type))
    return describe_function(*function, by_value);
  if (const auto *derived = dyn_cast<DIDerivedType>(type)) {
    const DIType *base = derived->getBaseType();
    switch (type->getTag()) {
    case dwarf::DW_TAG_pointer_type:
    case dwarf::DW_TAG_reference_type:
      return json::Object{{"kind", "pointer"}, {"name", type->getName()}, {"to", describe_type(base, false)}};
    case dwarf::DW_TAG_const_type:
      return json::Object{{"kind", "const"}, {"of", describe_type(base, by_value)}};
    case dwarf::DW_TAG_typedef:
      return json::Object{{"kind", "typedef"}, {"name", type->getName()}, {"of", describe_type(base, by_value)}};
    case dwarf::DW_TAG_restrict_type:
    case dwarf::DW_TAG_volatile_type:
      return describe_type(base, by_value);
    default:
      break;
    }
  }
  if (const auto *composite = dyn_cast<DICompositeType>(type); composite && !composite->isVector()) {
    if (type->getTag() == dwarf::DW_TAG_enumeration_type && composite->getBaseType())
      return describe_type(composite->getBaseType(), by_value);
    if (type->getTag() == dwarf::DW_TAG_array_type)
      return describe_array(*composite, by_value);
    if (type->getTag() != dwarf::DW_TAG_enumeration_type)
      return describe_record(*composite, by_value);
  }
  return json::Object{{"kind", "other"}};
}

} // namespace

extern "C" char *lanepack_source_type(LLVMValueRef raw) {
  const DIType *type = nullptr;
  if (const auto *function = dyn_cast<Function>(unwrap(raw)); function && function->getSubprogram())
    type = function->getSubprogram()->getType();
  SmallVector<DIGlobalVariableExpression *> records;
  if (const auto *variable = dyn_cast<GlobalVariable>(unwrap(raw)))
    variable->getDebugInfo(records);
  if (!records.empty())
    type = records.front()->getVariable()->getType();
  std::string text;
  raw_string_ostream(text) << (type ? describe_type(type, true) : nullptr);
  return LLVMCreateMessage(text.c_str());
}

extern "C" void lanepack_name_parameters(LLVMValueRef raw) {
  Function &function = *unwrap<Function>(raw);
  const DISubprogram *source = function.getSubprogram();
  if (!source || !source->getType() || function.hasStructRetAttr() ||
      source->getType()->getTypeArray().size() != 1 + function.arg_size() + function.isVarArg())
    return;
  for (Instruction &instruction : instructions(function))
    for (const DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
      const DILocalVariable *variable = record.getVariable();
      if (variable->getScope() == source && variable->isParameter() && variable->getArg() <= function.arg_size())
        function.getArg(variable->getArg() - 1)->setName(variable->getName());
    }
}
