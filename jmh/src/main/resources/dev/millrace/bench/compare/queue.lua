-- Adds a job, and works the oldest one off once a thousand are waiting.
local queue, options = KEYS[1], cjson.decode(ARGV[2])
local id = redis.call('incr', queue .. ':id')
redis.call('hset', queue .. ':' .. id, 'payload', ARGV[1], 'attempts', options.attempts)
if redis.call('lpush', queue, id) <= 1000 then return id end
local oldest = redis.call('rpoplpush', queue, queue .. ':active')
local job = redis.call('hgetall', queue .. ':' .. oldest)
redis.call('lrem', queue .. ':active', 1, oldest)
redis.call('del', queue .. ':' .. oldest)
return job
