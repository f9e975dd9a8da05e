package dev.millrace.broker;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Commands in process: any command through {@link #call}, and the common ones as typed methods that
 * bear their Redis names and read and write text as UTF-8.
 */
public interface Commands {
  /** An element, and the list that it was taken from. */
  record Popped(String key, String element) {}

  /** A member of a sorted set. */
  record Scored(String member, double score) {}

  /**
   * Runs any command on this thread, and returns once its reply is durable. A blocking command
   * blocks the thread; an interrupt ends the wait without losing an element.
   *
   * @param arguments text (as UTF-8), byte arrays and numbers
   * @throws BrokerException if the reply is an error
   */
  Reply call(String command, Object... arguments);

  /**
   * As {@link #call}, but it waits neither for the disk nor for a blocking command. Commands run in
   * the order of the calls. Cancelling the future, or timing it out, withdraws a command that is
   * still blocked, and does nothing to one that has taken effect.
   */
  CompletableFuture<Reply> callAsync(String command, Object... arguments);

  default Optional<String> get(String key) {
    return text(call("GET", key));
  }

  default void set(String key, String value) {
    call("SET", key, value);
  }

  default void set(String key, String value, Duration timeToLive) {
    call("SET", key, value, "PX", millis(timeToLive));
  }

  /** Sets the key only if it is missing, as a lock does, and says whether it was. */
  default boolean setnx(String key, String value, Duration timeToLive) {
    return !call("SET", key, value, "NX", "PX", millis(timeToLive)).isNil();
  }

  /** Returns the new value. */
  default long incrBy(String key, long increment) {
    return call("INCRBY", key, increment).asLong();
  }

  /** Returns how many of the keys existed. */
  default long del(String... keys) {
    return call("DEL", (Object[]) keys).asLong();
  }

  default boolean exists(String key) {
    return call("EXISTS", key).asLong() == 1;
  }

  /** Returns false if the key is missing. */
  default boolean expire(String key, Duration timeToLive) {
    return call("PEXPIRE", key, millis(timeToLive)).asLong() == 1;
  }

  /** Empty if the key is missing or never expires. */
  default Optional<Duration> ttl(String key) {
    long millis = call("PTTL", key).asLong();
    return millis < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(millis));
  }

  /** Returns the list's new length. */
  default long lpush(String key, String... elements) {
    return call("LPUSH", prepend(key, elements)).asLong();
  }

  /** Returns the list's new length. */
  default long rpush(String key, String... elements) {
    return call("RPUSH", prepend(key, elements)).asLong();
  }

  default Optional<String> lpop(String key) {
    return text(call("LPOP", key));
  }

  default Optional<String> rpop(String key) {
    return text(call("RPOP", key));
  }

  /** Waits for the head of the first list that has one. Unlike in Redis, zero is not for ever. */
  default Optional<Popped> blpop(Duration timeout, String... keys) {
    return popBlocking("BLPOP", timeout, keys);
  }

  /** Waits for the tail of the first list that has one. Unlike in Redis, zero is not for ever. */
  default Optional<Popped> brpop(Duration timeout, String... keys) {
    return popBlocking("BRPOP", timeout, keys);
  }

  default long llen(String key) {
    return call("LLEN", key).asLong();
  }

  /** Both positions are included; a negative one counts from the tail. */
  default List<String> lrange(String key, long start, long stop) {
    return call("LRANGE", key, start, stop).asStrings();
  }

  /** Returns whether the field is new. */
  default boolean hset(String key, String field, String value) {
    return call("HSET", key, field, value).asLong() == 1;
  }

  default Optional<String> hget(String key, String field) {
    return text(call("HGET", key, field));
  }

  default Map<String, String> hgetAll(String key) {
    Map<String, String> fields = new LinkedHashMap<>();
    call("HGETALL", key).asMap().forEach((field, value) -> fields.put(field, value.asString()));
    return fields;
  }

  /** Returns how many of the fields existed. */
  default long hdel(String key, String... fields) {
    return call("HDEL", prepend(key, fields)).asLong();
  }

  /** Returns how many of the members are new. */
  default long sadd(String key, String... members) {
    return call("SADD", prepend(key, members)).asLong();
  }

  /** Returns how many of the members existed. */
  default long srem(String key, String... members) {
    return call("SREM", prepend(key, members)).asLong();
  }

  default boolean sismember(String key, String member) {
    return call("SISMEMBER", key, member).asLong() == 1;
  }

  default Set<String> smembers(String key) {
    return new LinkedHashSet<>(call("SMEMBERS", key).asStrings());
  }

  /** Returns whether the member is new. */
  default boolean zadd(String key, double score, String member) {
    return call("ZADD", key, score, member).asLong() == 1;
  }

  /** Returns how many of the members existed. */
  default long zrem(String key, String... members) {
    return call("ZREM", prepend(key, members)).asLong();
  }

  default OptionalDouble zscore(String key, String member) {
    Reply score = call("ZSCORE", key, member);
    return score.isNil() ? OptionalDouble.empty() : OptionalDouble.of(score.asDouble());
  }

  /** The members with scores between two bounds, both included, lowest first. */
  default List<Scored> zrangeByScore(String key, double min, double max) {
    return scored(call("ZRANGEBYSCORE", key, min, max, "WITHSCORES"));
  }

  default Optional<Scored> zpopMin(String key) {
    return scored(call("ZPOPMIN", key, 1)).stream().findFirst();
  }

  /** Returns how many subscriptions got the message. */
  default long publish(String channel, String message) {
    return call("PUBLISH", channel, message).asLong();
  }

  private Optional<Popped> popBlocking(String command, Duration timeout, String[] keys) {
    Object[] arguments = new Object[keys.length + 1];
    System.arraycopy(keys, 0, arguments, 0, keys.length);
    arguments[keys.length] = Math.max(millis(timeout), 1) / 1000.0;
    Reply reply = call(command, arguments);
    if (reply.isNil()) {
      return Optional.empty();
    }
    List<String> pair = reply.asStrings();
    return Optional.of(new Popped(pair.get(0), pair.get(1)));
  }

  private static Optional<String> text(Reply reply) {
    return Optional.ofNullable(reply.asStringOrNull());
  }

  private static List<Scored> scored(Reply pairs) {
    return pairs.asList().stream()
        .map(Reply::asList)
        .map(pair -> new Scored(pair.get(0).asString(), pair.get(1).asDouble()))
        .toList();
  }

  /** Rounds up, so that a positive duration never becomes zero. */
  private static long millis(Duration duration) {
    return duration.plusNanos(999_999).toMillis();
  }

  private static Object[] prepend(String key, String[] rest) {
    Object[] arguments = new Object[rest.length + 1];
    arguments[0] = key;
    System.arraycopy(rest, 0, arguments, 1, rest.length);
    return arguments;
  }
}
