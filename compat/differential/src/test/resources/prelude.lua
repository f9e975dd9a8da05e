-- Shows a value with no address in it, and with keys in sorted order.
local function show(value, depth)
  local kind = type(value)
  if kind == 'number' then return string.format('%.17g', value) end
  if kind == 'string' then return '"' .. value .. '"' end
  if kind == 'boolean' then return tostring(value) end
  if kind ~= 'table' or depth == 0 then return kind end
  local parts = {}
  for key, item in next, value do
    parts[#parts + 1] = show(key, 0) .. '=' .. show(item, depth - 1)
  end
  table.sort(parts)
  return '{' .. table.concat(parts, ',') .. '}'
end

local emitted = {}
local function emit(...)
  local parts = {}
  for i = 1, select('#', ...) do parts[i] = show(select(i, ...), 3) end
  emitted[#emitted + 1] = table.concat(parts, ' ')
end

local function sorted(list) table.sort(list) return list end
local function f1(a, b) return b, a end
local function f2(...) return select('#', ...), ... end

local meta = {
  __add = function(a, b) return type(b) end,
  __sub = function(a, b) return type(a) end,
  __concat = function(a, b) return type(a) .. type(b) end,
  __unm = function(a) return -a.size end,
  __lt = function(a, b) return a.size < b.size end,
  __eq = function(a, b) return 'yes' end,
  __call = function(self, a) return self.size, a end,
  __index = function(self, key) return key == 'method' and f2 or key end,
  __newindex = function(self, key, value) emit(key, value) end,
}
local o1, o2 = setmetatable({size = 1}, meta), setmetatable({size = 2}, meta)
local n1, n2, s1, s2, t1, t2, v1, v2 = 3, -2.5, 'one two', '42', {10, 20, x = 'y'}, {}, nil, false
