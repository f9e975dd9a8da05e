-- A reentrant lock: takes it if it is free or ours, and releases it on the second entry.
local lock, owner, leaseMillis = KEYS[1], ARGV[1], ARGV[2]
if redis.call('exists', lock) == 1 and redis.call('hexists', lock, owner) == 0 then
  return redis.call('pttl', lock)
end
if redis.call('hincrby', lock, owner, 1) == 1 then
  redis.call('pexpire', lock, leaseMillis)
  return nil
end
redis.call('del', lock)
redis.call('publish', 'released:' .. lock, owner)
return 0
