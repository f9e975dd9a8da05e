local bucket, capacity, perSecond = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('time')
local now = tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
local stored = redis.call('hmget', bucket, 'tokens', 'at')
local elapsed = math.max(0, now - (tonumber(stored[2]) or now))
local tokens = math.min(capacity, (tonumber(stored[1]) or capacity) + elapsed * perSecond / 1000)
local allowed = tokens >= 1
if allowed then tokens = tokens - 1 end
redis.call('hset', bucket, 'tokens', tokens, 'at', now)
redis.call('pexpire', bucket, math.ceil(capacity / perSecond * 2000))
return {allowed and 1 or 0, math.floor(tokens)}
