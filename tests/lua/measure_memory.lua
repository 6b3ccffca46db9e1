-- Measures the bytes of all storages that a model holds after a forward pass in evaluation, and
-- after both passes in training.
-- Usage: measure_memory.lua LIST PACKAGE...
-- Each line of LIST has a name, the file of a cleared model and the file of its input. The result
-- is a line `bytes NAME INFERENCE TRAINING` for each.

local oracle = require 'oracle'

local function bytesIn(value, seen)
  if torch.isTensor(value) then value = value:storage() end
  if torch.isStorage(value) then
    local address = torch.pointer(value)
    if seen[address] then return 0 end
    seen[address] = true
    return value:size() * value:elementSize()
  end
  if type(value) ~= 'table' or seen[value] then return 0 end
  seen[value] = true
  local bytes = 0
  for key, item in pairs(value) do bytes = bytes + bytesIn(key, seen) + bytesIn(item, seen) end
  return bytes
end

for line in io.lines(arg[1]) do
  local name, modelFile, inputFile = line:match('([^\t]*)\t([^\t]*)\t(.*)')
  oracle.check(name, function()
    oracle.need(unpack(arg, 2))
    local model = torch.load(modelFile)
    model:evaluate()
    model:forward(torch.load(inputFile))
    local inference = bytesIn(model, {})
    model = torch.load(modelFile)
    collectgarbage()
    local input = torch.load(inputFile)
    model:training()
    model:backward(input, oracle.copy(model:forward(input)))
    io.write(('bytes\t%s\t%d\t%d\n'):format(name, inference, bytesIn(model, {})))
  end)
end
