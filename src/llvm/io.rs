//! Reading modules.

use inkwell::{context::Context, memory_buffer::MemoryBuffer, module::Module};

/// Parses text or bitcode. `name` stands in messages.
pub fn parse<'context>(context: &'context Context, bytes: &[u8], name: &str) -> Result<Module<'context>, String> {
    inkwell::targets::Target::initialize_all(&Default::default());
    let terminated = [bytes, &[0]].concat();
    let buffer = MemoryBuffer::create_from_memory_range_copy(&terminated, name);
    let module = context.create_module_from_ir(buffer).map_err(|message| message.to_string())?;
    module.verify().map_err(|message| message.to_string())?;
    Ok(module)
}
