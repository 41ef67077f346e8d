// Kernels over 16,384 signed 4-bit weights, which are stored as bytes: MLIR gives each element of a memref of i4 a
// byte of its own, though its vector loads are packed.

// Weights to floats, with one scale for each block of 32.
func.func @dequantize(%weights: memref<512x16xi8>, %scales: memref<512xf32>, %out: memref<512x32xf32>) {
  %c0 = arith.constant 0 : index
  affine.for %block = 0 to 512 {
    %bytes = vector.load %weights[%block, %c0] : memref<512x16xi8>, vector<16xi8>
    %nibbles = vector.bitcast %bytes : vector<16xi8> to vector<32xi4>
    %floats = arith.sitofp %nibbles : vector<32xi4> to vector<32xf32>
    %scale = memref.load %scales[%block] : memref<512xf32>
    %spread = vector.broadcast %scale : f32 to vector<32xf32>
    %scaled = arith.mulf %floats, %spread : vector<32xf32>
    vector.store %scaled, %out[%block, %c0] : memref<512x32xf32>, vector<32xf32>
  }
  return
}

// The dot product of the weights and as many signed bytes.
func.func @dot(%weights: memref<256x32xi8>, %values: memref<256x64xi8>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %total = affine.for %block = 0 to 256 iter_args(%sum = %zero) -> i32 {
    %bytes = vector.load %weights[%block, %c0] : memref<256x32xi8>, vector<32xi8>
    %nibbles = vector.bitcast %bytes : vector<32xi8> to vector<64xi4>
    %inputs = vector.load %values[%block, %c0] : memref<256x64xi8>, vector<64xi8>
    %left = arith.extsi %nibbles : vector<64xi4> to vector<64xi32>
    %right = arith.extsi %inputs : vector<64xi8> to vector<64xi32>
    %products = arith.muli %left, %right : vector<64xi32>
    %next = vector.reduction <add>, %products, %sum : vector<64xi32> into i32
    affine.yield %next : i32
  }
  return %total : i32
}

// Signed bytes to weights, clamped to -8..=7.
func.func @quantize(%values: memref<256x64xi8>, %weights: memref<256x32xi8>) {
  %c0 = arith.constant 0 : index
  %least = arith.constant dense<-8> : vector<64xi8>
  %most = arith.constant dense<7> : vector<64xi8>
  affine.for %block = 0 to 256 {
    %inputs = vector.load %values[%block, %c0] : memref<256x64xi8>, vector<64xi8>
    %raised = arith.maxsi %inputs, %least : vector<64xi8>
    %clamped = arith.minsi %raised, %most : vector<64xi8>
    %nibbles = arith.trunci %clamped : vector<64xi8> to vector<64xi4>
    %bytes = vector.bitcast %nibbles : vector<64xi4> to vector<32xi8>
    vector.store %bytes, %weights[%block, %c0] : memref<256x32xi8>, vector<32xi8>
  }
  return
}
