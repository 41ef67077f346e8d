// Gives a WebAssembly program the three system calls of driver.ll: read, write and exit.
const fs = require("node:fs");
const system_call = (number, first, address, size) => {
  if (number === 2) process.exit(first);
  return (number === 0 ? fs.readSync : fs.writeSync)(first, new Uint8Array(program.memory.buffer, address, size));
};
const code = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
const program = new WebAssembly.Instance(code, { env: { system_call } }).exports;
program._start();
