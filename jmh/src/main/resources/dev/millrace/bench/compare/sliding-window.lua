local window, limit, spanMillis, request = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
local time = redis.call('time')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('zremrangebyscore', window, '-inf', now - spanMillis)
local used = redis.call('zcard', window)
if used >= limit then return 0 end
redis.call('zadd', window, now, request)
redis.call('pexpire', window, spanMillis)
return limit - used
