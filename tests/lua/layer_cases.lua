-- Layers over many settings, batched and not. Writes the cases of the group arg[1] to the file
-- arg[2], as a list. Each has a `name`, which is the Lua expression that made the layer.

local oracle = require 'oracle'
local recordCase = require 'record_case'

local cases = {}

-- An input is sizes such as '2x3', tables of inputs, or a tensor. 'i2x3' is indices up to 5,
-- 'p2x3' is positive, and 'z4x2x3' has a row of zeros.
local function make(input)
  if torch.isTensor(input) then return input end
  if type(input) == 'table' then
    local items = {}
    for i, item in ipairs(input) do items[i] = make(item) end
    return items
  end
  local sizes = {}
  for size in input:gmatch('%d+') do table.insert(sizes, tonumber(size)) end
  local tensor, kind = torch.randn(torch.LongStorage(sizes)), input:sub(1, 1)
  if kind == 'z' then tensor[2]:zero() end
  if kind == 'p' then tensor:abs():add(0.2) end
  return kind == 'i' and tensor:random(1, 5) or oracle.round(tensor)
end

local function describe(input)
  if type(input) ~= 'table' then return torch.isTensor(input) and 'data' or input end
  local items = {}
  for i, item in ipairs(input) do items[i] = describe(item) end
  return '{' .. table.concat(items, ',') .. '}'
end

-- Every way to choose one alternative of each `<a|b>`.
local function expand(pattern, all)
  local before, choices, after = pattern:match('^(.-)<(.-)>(.*)$')
  if not before then table.insert(all, pattern) end
  for choice in (before and choices .. '|' or ''):gmatch('(.-)|') do expand(before .. choice .. after, all) end
  return all
end

-- What the expressions may use besides the classes of nn.
local words = {}
-- `set(layer, {field = false})` removes a field, as in a file from before it was added.
function words.set(module, fields)
  for name, value in pairs(fields) do module[name] = value or nil end
  return module
end
function words.eval(module)
  module:evaluate()
  return module
end
function words.of(container, ...)
  for _, module in ipairs({...}) do container:add(module) end
  return container
end
function words.chain(...) return words.of(nn.Sequential(), ...) end
function words.unpooled(pooling, unpooling) return words.chain(pooling, nn.Tanh(), unpooling(pooling)) end
function words.tied(module) return module, module:clone('weight', 'bias', 'gradWeight', 'gradBias') end
function words.call(module, method, ...)
  module[method](module, ...)
  return module
end
function words.drawn(pooling, input)
  pooling:fixPoolingRegions():forward(make(input))
  return pooling
end
function words.withBatchNorm(build, ...)
  nn.FastLSTM.bn = true
  local module = build(...)
  nn.FastLSTM.bn = false
  return module
end
setmetatable(words, {__index = function(_, name) return nn[name] or _G[name] end})

-- Parameters and statistics start at values, such as a bias of 0, that would hide mistakes.
local function disturb(module)
  for _, tensor in ipairs(module:parameters() or {}) do
    oracle.round(tensor:add(torch.randn(tensor:size()):mul(0.2)))
  end
  module:apply(function(part)
    if part.running_mean then part.running_mean:uniform(-1, 1) end
    if part.running_var then part.running_var:uniform(0.5, 2) end
  end)
  return module
end

-- Each expansion of `pattern` on each input. Torch7 may refuse some pairs, but not all.
local function add(pattern, inputs, options)
  local before, problem = #cases, nil
  for _, expression in ipairs(expand(pattern, {})) do
    local build = setfenv(assert(loadstring('return ' .. expression)), words)
    for _, input in ipairs(inputs) do
      torch.manualSeed(#cases)
      local ok, case = pcall(function() return recordCase(disturb(build()), make(input), options) end)
      if ok then
        case.name = expression .. ' on ' .. describe(input)
        table.insert(cases, case)
      end
      problem = not ok and case or problem
    end
  end
  assert(#cases > before, ('Torch7 refuses every case of %s: %s'):format(pattern, problem))
end

local vectors, images, volumes = {'6', '1x6', '3x6'}, {'4x7x9', '1x4x8x8', '2x4x9x7'}, {'2x5x6x7', '2x2x6x7x5'}
local any, frames = {'6', '3x6', '4x3x6', '2x4x3x6'}, {'9x4', '2x8x4'}
local pairsOf = {{'6', '6'}, {'1x6', '1x6'}, {'3x6', '3x6'}}
local forward, indices = {forwardOnly = true}, {indices = true}
local groups = {}

function groups.activations()
  add('<Abs|Exp|LogSigmoid|Sigmoid|SoftSign|Square|Tanh|TanhShrink|Identity|Contiguous|Mul>()', any)
  add('<SoftMax|SoftMin|LogSoftMax|SpatialSoftMax|SpatialLogSoftMax>()', any)
  add('<Log()|Sqrt()|Sqrt(0.1)|Power(0.5)|Power(-2)>', {'p3x6'})
  add('<Power(3)|HardShrink(0.3)|SoftShrink(0.7)|SoftPlus()|SoftPlus(2)|SoftPlus(30)|Clamp(-0.2, 0.9)>', any)
  add('<ReLU(|ReLU6(|ELU(0.6, |LeakyReLU(0.2, |HardTanh(-0.3, 0.4, |Threshold(0.2, -1, ><false|true>)', any)
  add('<MulConstant(-2|AddConstant(3>, <false|true>)', any)
  add('AddConstant(torch.randn(6))', vectors)
  add('PReLU(<|4>)', {'4', '3x4', '4x4x5', '2x4x3x3'})
  add('eval(RReLU(0.1, 0.4, <false|true>))', any)
  add('eval(<Dropout(0.3, false|Dropout(0.3, true|SpatialDropout(0.3|VolumetricDropout(0.3>))', any, forward)
  add('GatedLinearUnit(<|1|2>)', any)
  add('CReLU(<1|3>, <false|true>)', any)
  add('<GradientReversal(0.3)|L1Penalty(0.1)|L1Penalty(0.1, true)|L1Penalty(0.1, false, false)>', any)
  add('set(HardTanh(), {min_val = false, max_val = false, inplace = false})', any)
end

function groups.linear()
  add('Linear(6, <1|4>, <true|false>)', vectors)
  add('<LinearWeightNorm|Cosine|Euclidean|WeightedEuclidean>(6, 4)', vectors)
  add('Maxout(6, 4, 3)', vectors)
  add('<CMul|CAdd>(<6|1, 6|3, 1|3, 6|4, 1, 1|1, 4, 1, 1|4, 3, 6|1>)', any)
  add('Add(<6|6, true|torch.LongStorage{3, 6}>)', any)
  add('Normalize(<1|1.5|2|3|math.huge><|, 0.1>)', vectors)
  add('<DotProduct()|CosineDistance()|PairwiseDistance(1)|PairwiseDistance(2)|PairwiseDistance(3)>', pairsOf)
  add('Bilinear(6, 6, 4, <true|false>)', pairsOf)
  add('MM(<false|true>, <false|true>)', {{'4x4', '4x4'}, {'2x3x4', '2x4x3'}, {'2x3x4', '2x3x4'}})
  add('MV(<false|true>)', {{'3x4', '4'}, {'4x3', '4'}, {'2x4x4', '2x4'}})
  add('LayerNormalization(6, <0|0.1>, 1e-5, <true|false>)', vectors)
  add('WeightNorm(Linear(6, 4, <true|false>))', vectors)
  add('WeightNorm(<SpatialConvolution(4, 3, 3, 2)|SpatialFullConvolution(4, 3, 3, 2), 2>)', images)
  add('LookupTable(5, 4<|, 2|, 0, 0.5|, 0, 0.5, 1>)<|:scaleGradByFreq()>', {'i9', 'i3x4'}, indices)
  add('OneHot(5)', {'i4', 'i3x4'}, forward)
  add('Index(<1|2>)', {{'5x6', torch.LongTensor{2, 5, 2}}}, indices)
  add('call(PartialLinear(6, 5), "setPartition", torch.Tensor{4, 1})', {'3x6'}, forward)
end

function groups.convolutions()
  add('SpatialConvolution<|MM>(4, 3, <1, 1|3, 2|4, 5>, <1, 1|2, 3>, <0, 0|1, 2|3, 3>)<|:noBias()>', images)
  add('set(SpatialConvolution<|MM>(4, 3, 3, 3), {padW = false, padH = false, padding = 1})', images)
  add('SpatialDilatedConvolution(4, 3, 3, 2, <1, 1|2, 1>, <0, 0|2, 1>, <1, 1|2, 3>)', images)
  add('SpatialFullConvolution(4, 3, <3, 2|4, 4>, <1, 1, 0, 0|2, 2, 1, 1|3, 2, 1, 0, 2, 1>)<|:noBias()>', images)
  add('set(SpatialFullConvolution(4, 3, 3, 3, 2, 2), {adjW = false, adjH = false})', images)
  add('SpatialFullConvolution(4, 3, 3, 3, 2, 2, 1, 1)', {{'2x4x5x5', '2x1x10x9'}}, forward)
  -- THNN takes this layer's height for its width, so the images are square.
  add('SpatialDepthWiseConvolution(4, <1|2>, 3, 2, <1, 1|2, 1, 1, 1>)', {'4x8x8', '2x4x7x7'}, forward)
  add('SpatialConvolutionLocal(4, 2, 9, 7, 3, 2, <1, 1|2, 2, 1, 1>)', {'4x7x9', '2x4x7x9'})
  add('SpatialConvolutionMap(tables.<full(4, 2)|oneToOne(4)|random(4, 3, 2)>, 3, 2<|, 2, 2>)', {'4x8x9'})
  add('SpatialFullConvolutionMap(tables.<full(4, 2)|random(4, 3, 2)>, 3, 2<|, 2, 2>)', {'4x8x9'})
  add('SpatialSubSampling(4, 3, 2<|, 2, 2>)', {'4x8x9', '2x4x8x9'})
  add('TemporalConvolution(4, 3, <1|3>, <1|2>)', frames)
  add('TemporalRowConvolution(4, 3, <1|2>)', frames)
  add('TemporalSubSampling(4, 3, <1|2>)', frames)
  add('VolumetricConvolution(2, 3, 2, 3, 1, <1, 1, 1|2, 1, 3>, <0, 0, 0|1, 2, 0>)', volumes)
  add('VolumetricDilatedConvolution(2, 3, 2, 3, 1, <1, 1, 1|2, 1, 3>, 1, 2, 0, 2, 1, 3)', volumes)
  add('VolumetricFullConvolution(2, 3, 2, 3, 1, <1, 1, 1|2, 1, 3, 0, 1, 0, 1, 0, 2>)', volumes)
end

function groups.pooling()
  local windows = '(<2, 2, 1, 1|2, 2, 2, 2|3, 2, 1, 2|3, 2, 3, 2|3, 4, 2, 2|3, 4, 3, 3>, <0, 0|1, 1|0, 1>)<|:ceil()>'
  add('SpatialMaxPooling' .. windows, images)
  add('SpatialAveragePooling' .. windows .. '<|:setCountExcludePad()>', images)
  add('set(SpatialAveragePooling(3, 2, 2, 2<|, 1, 1>)<|:ceil()>, {divide = false})', images)
  add('set(Spatial<Max|Average>Pooling(3, 2, 2, 2), {ceil_mode = false, padW = false, padH = false})', images)
  add('SpatialDilatedMaxPooling(3, 2, <1, 1|2, 2>, <0, 0|1, 1>, 2, 3)<|:ceil()>', images)
  add('SpatialLPPooling(4, <2|3>, 3, 2<|, 1, 1>)', {'p4x7x9', 'p2x4x9x7'})
  add('SpatialAdaptive<Max|Average>Pooling(<1, 1|3, 4|7, 2|10, 11>)', images)
  add('unpooled(SpatialMaxPooling(<2, 2|3, 2|2, 2, 2, 2, 1, 1>)<|:ceil()>, SpatialMaxUnpooling)', images)
  add('unpooled(VolumetricMaxPooling(2, 2, 2), VolumetricMaxUnpooling)', volumes)
  add('VolumetricMaxPooling(2, 3, 3, <1, 1, 1|2, 2, 3>, <0, 0, 0|1, 1, 0>)<|:ceil()>', volumes)
  add('VolumetricDilatedMaxPooling(2, 3, 2, 1, 2, 1, 0, 1, 0, 2, 1, 2)<|:ceil()>', volumes)
  add('VolumetricAveragePooling(2, 3, 2<|, 1, 2, 1>)', volumes)
  add('drawn(SpatialFractionalMaxPooling(2, 3, <4, 3|0.6, 0.5>), "2x4x9x7")', {'2x4x9x7'})
  add('drawn(SpatialFractionalMaxPooling(2, 2, 5, 5), "4x7x9")', {'4x7x9'})
  add('drawn(VolumetricFractionalMaxPooling(2, 2, 2, 3, 3, 3), "2x2x6x6x6")', {'2x2x6x6x6'})
  add('drawn(VolumetricFractionalMaxPooling(4, 2, 3, <4, 3, 5|0.6, 0.5, 0.4>), "2x2x9x7x11")', {'2x2x9x7x11'})
  add('TemporalMaxPooling(<2|3, 1|3, 2>)', frames)
  add('TemporalDynamicKMaxPooling(<1|3|2, 0.6>)', frames)
  add('FeatureLPPooling(2, <1|2>, <2|3>, <false|true>)', {'p6', 'p4x6', 'p4x6x3', 'p2x4x3x3'})
  add('SpatialUpSampling<Nearest|Bilinear>(<1|2|3>)', images)
  add('SpatialUpSamplingBilinear{oheight = <1|5|12>, owidth = 10}', images)
  add('UpSampling(2, "<nearest|linear>")', {'2x3x4x5', '2x2x3x4x3'})
  add('PixelShuffle(2)', images)
end

function groups.normalization()
  for class, inputs in pairs{BatchNormalization = {'3x4', '1x4', '4'}, SpatialBatchNormalization = images,
                             VolumetricBatchNormalization = {'2x4x3x2x3', '4x3x2x3'}} do
    add(class .. '(4, <1e-5|0.1>, 0.1, <true|false>)', {inputs[#inputs == 3 and class:find('^Sp') and 3 or 1]})
    add('eval(' .. class .. '(4, 1e-3, 0.1, <true|false>))', inputs, forward)
  end
  add('SpatialCrossMapLRN(<1|3|5|7>, <1e-4|0.5, 0.6, 2>)', images)
  add('Spatial<Subtractive|Divisive|Contrastive>Normalization(4, torch.rand(<3|3, 5>))', images)
  add('Spatial<Zero|Reflection|Replication>Padding(<1, 2, 3, 0|-1, 2, 0, -2|0, 0, 0, 0>)', images)
  add('VolumetricReplicationPadding(1, 2, 0, -1, 2, 1)', volumes)
  add('Padding(<1|2>, <2|-2>, <nil|1|2>, 0.5, <1|2>)', any)
end

function groups.shapes()
  add('View(<6|-1|3, 2|-1, 3|1, 6|18>)<|:setNumInputDims(1)|:setNumInputDims(2)>', {'6', '1x6', '3x6', '4x3x6'})
  add('Reshape(<6|3, 2|18><|, true|, false>)', {'6', '1x6', '3x6', '1x3x6', '4x3x6'})
  add('<Sum|Mean|Max|Min>(<1|2|-1><|, 1|, 2>)', any)
  add('Sum(2, nil, <true|false>, <true|false>)', any)
  add('Narrow(<1|2|-1>, <1|2>, <1|2|-1|-2>)', any)
  add('Select(<1|2|-1>, <1|3|-2>)', any)
  add('Squeeze(<|1|2|1, 2|2, 2>)', {'1x6', '3x1x6', '1x1x6', '2x3x1'})
  add('Unsqueeze(<1|2|3><|, 1|, 2>)', any)
  add('Replicate(3, <1|2><|, 1|, 2>)', any)
  add('Transpose(<{1, 2}|{1, 3}, {2, 3}>)<|:setNumInputDims(3)>', any)
  add('Copy(<|nil, nil, true|"torch.DoubleTensor", "torch.DoubleTensor">)', any)
  add('Collapse(<1|2|3>)', any)
  add('Bottle(<Linear(6, 2)|SoftMax()|Sum(2), 2, 1>)', any)
end

function groups.tables()
  local tables = {{'6', '6'}, {'3x6', '3x6', '3x6'}, {'2x3x6', '2x3x6'}}
  add('<CAddTable()|CAddTable(true)|CMulTable()|CMaxTable()|CMinTable()|FlattenTable()>', tables)
  add('<CSubTable|CDivTable>()', {{'3x6', 'p3x6'}})
  add('JoinTable(<1|2|-1><|, 1|, 2>)', tables)
  add('SplitTable(<1|2|-1><|, 1|, 2>)', any)
  add('<SelectTable(2)|SelectTable(-1)|NarrowTable(2)|NarrowTable(1, 2)|MapTable(Tanh())>', tables)
  add('MapTable(Linear(6, 2))', tables, forward)
  add('<FlattenTable|ZipTable|Identity>()', {{{'2', '3'}, {'4', '2x2'}}})
  add('<CAddTensorTable|ZipTableOneToMany>()', {{'3x6', {'3x6', '3x6'}}})
  add('MixtureTable(<|2>)', {{'3x2', {'3x6', '3x6'}}, {'3x2', '3x2x6'}, {'2', {'6', '6'}}})
  add('of(<Concat|DepthConcat>(<1|2>), Linear(6, 6), Tanh())', vectors)
  add('of(DepthConcat(2), SpatialConvolution(4, 2, 4, 3), SpatialMaxPooling(2, 2), Identity())', {'2x4x9x7'})
  add('of(Parallel(<1|2>, 1), Linear(3, 2), Tanh(), Linear(3, 1))', {'3x3'})
  add('of(ParallelTable(), tied(Linear(6, 2)))', pairsOf)
  add('chain(tied(Linear(6, 6)))', vectors)
  add('chain(Linear(6, 6), of(ConcatTable(), Identity(), <ReLU(true)|MulConstant(2, true)>), JoinTable(1))', vectors, forward)
  add('Constant(torch.randn(2, 3), 1)', vectors)
  add('<DontCast|Decorator|NaN>(Linear(6, 2))', vectors)
end

function groups.dpnn()
  oracle.need('dpnn')
  add('Inception{inputSize = 4, outputSize = {3, 2}, reduceSize = {2, 2, 2, 2}, batchNorm = <false|true>}', {'2x4x9x7'})
  add('FireModule(4, 2, 3, 3)', images)
  add('<Clip(-0.3, 0.5)|ZeroGrad()|Serial(Tanh())>', any)
  add('<ArgMax(1)|ArgMax(1, 1)|eval(WhiteNoise(0.2))|eval(TotalDropout())>', {'3x6'}, forward)
  add('<ReverseTable()|ExpandAs()>', {{'3x6', '3x1'}}, forward)
  add('SpatialFeatNormalization(torch.randn(4), torch.rand(4))', images)
  add('eval(SpatialRegionDropout(0.3))', images, forward)
end

function groups.rnn()
  oracle.need('rnn')
  local steps = {{'6', '6'}, {'3x6', '3x6', '3x6'}, '4x3x6'}
  local masked = {{'3x6', 'z3x6', '3x6'}, {'z3x6', '3x6'}}
  add('Sequencer(<LSTM(6, 4)|LSTM(6, 4, 9, false)|FastLSTM(6, 4)|GRU(6, 4)|MuFuRu(6, 4)|Linear(6, 4)>)', steps)
  add('Sequencer(<LSTM|FastLSTM|GRU>(6, 4):<maskZero|trimZero>(1))', masked)
  add('Sequencer(<MaskZero|TrimZero>(<Linear(6, 4)|chain(Linear(6, 4), Tanh(), Linear(4, 2))>, 1))', masked)
  add('Sequencer(withBatchNorm(FastLSTM, 6, 4))', {steps[2]})
  add('Sequencer(chain(GRU(6, 4), <Linear(4, 4)|NormStabilizer(0.5)>, LSTM(4, 3)))', {steps[2]})
  add('Sequencer(Recurrent(4, Linear(6, 4), Linear(4, 4), <Sigmoid()|Tanh(), 9, CMulTable()>))', steps)
  add('Sequencer(Recurrence(chain(JoinTable(1, 1), Linear(10, 4), Tanh()), 4, 1))', steps)
  add('BiSequencer<|LM>(FastLSTM(6, 4)<|, GRU(6, 4)|, GRU(6, 4), CAddTable()>)', {steps[2]})
  add('Repeater(FastLSTM(6, 4), 3)', vectors)
  add('<LSTM|FastLSTM|GRU>(6, 4)', vectors)
  add('set(<SeqLSTM(6, 4)|SeqGRU(6, 4)|SeqLSTMP(6, 5, 4)>, {batchfirst = <false|true>, maskzero = <false|true>})',
      {'4x3x6', 'z4x3x6'})
  add('SeqLSTM(6, 4)', {{'3x4', '5x3x6'}, {'3x4', '3x4', '5x3x6'}})
  add('SeqBRNN(6, 4, <false|true>)', {'4x3x6'})
  add('SeqReverseSequence(<1|2|3>)', {'4x3x6'})
  add('LookupTableMaskZero(5, 4)', {torch.Tensor{{0, 2}, {5, 0}}}, indices)
  add('<SAdd(2, true)|SAdd(2)|CopyGrad()|LinearNoBias(6, 2)>', vectors, forward)
end

-- The later rnn, of the Torch organisation. `true` asks for masks that follow from the input.
groups['later-rnn'] = function()
  oracle.need('later-rnn')
  local steps = {{'3x6', '3x6', '3x6'}, '4x3x6'}
  local masked = {{'3x6', 'z3x6', '3x6'}, {'z3x6', '3x6'}}
  add('Sequencer(<RecLSTM(6, 4)|RecLSTM(6, 5, 4)|RecGRU(6, 4)|LinearRNN(6, 4)|Linear(6, 4)>)', steps)
  add('Sequencer(<LSTM|FastLSTM|GRU>(6, 4))', steps)
  add('Sequencer(chain(RecGRU(6, 4), Linear(4, 4), RecLSTM(4, 3)))', steps)
  add('Sequencer(<RecLSTM|RecGRU|LinearRNN>(6, 4):maskZero(true))', masked)
  add('Sequencer(call(<RecLSTM|RecGRU|LinearRNN>(6, 4):maskZero(), "setZeroMask", false))', masked)
  add('MaskZero(CAddTable(), true, <false|true>, <false|true>)', {{'z3x6', '3x6'}})
  add('Sequencer(LookupRNN(5, 4))', {'i4x3'}, indices)
  add('Repeater(RecLSTM(6, 4), 3)', {'3x6'})
  add('BiSequencer(RecLSTM(6, 4)<|, RecGRU(6, 4)>)', {steps[2]})
  add('<SeqLSTM|SeqBLSTM>(6, <4|5, 4>)', {steps[2]})
  add('<SeqGRU|SeqBGRU>(6, 4)', {steps[2]})
  add('<SeqLSTM|SeqGRU>(6, 4):maskZero(true)', {'z4x3x6'})
  add('call(<SeqLSTM|SeqGRU>(6, 4):maskZero(), "setZeroMask", false)', {'z4x3x6'})
  add('StepLSTM(6, 4)', {{'3x6', '3x4', '3x4'}})
  add('StepGRU(6, 4)', {{'3x6', '3x4'}})
  add('ReverseSequence()', steps)
end

groups['torch-rnn'] = function()
  oracle.need('torch-rnn', 'TemporalAdapter')
  add('<LSTM|VanillaRNN>(6, 4)', {'3x5x6', {'3x4', '3x5x6'}, {'3x4', '3x4', '3x5x6'}})
  add('TemporalAdapter(Linear(6, 2))', {'3x5x6'})
end

oracle.check(arg[1], function()
  groups[arg[1]]()
  torch.save(arg[2], cases)
end)
