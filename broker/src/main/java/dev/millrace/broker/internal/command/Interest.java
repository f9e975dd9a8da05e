package dev.millrace.broker.internal.command;

import java.nio.ByteBuffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a blocked command waits for at one key, in terms of what the value signals. Whatever it is,
 * the command also hears when the key is created, replaced or deleted.
 *
 * @param topics a signal of any of these wakes it
 * @param level so does a signal of a level above this one
 */
public record Interest(Set<?> topics, @Nullable Comparable<?> level) {
  /** Every change to the value, signalled or not. */
  public static final Interest ANY_CHANGE = new Interest(Set.of(), null);

  /** The topics must not change afterwards. */
  public static Interest inAnyOf(Set<? extends Enum<?>> topics) {
    return new Interest(topics, null);
  }

  /** In one part of the value, such as a job or a consumer group. */
  public static Interest in(byte[] name) {
    return new Interest(Set.of(topicOf(name)), null);
  }

  public static Interest above(Comparable<?> level) {
    return new Interest(Set.of(), level);
  }

  public Interest orAbove(Comparable<?> otherLevel) {
    return new Interest(topics, otherLevel);
  }

  public boolean isInAnyChange() {
    return level == null && topics.isEmpty();
  }

  /** A name is signalled as an array, which does not compare by its contents. */
  public static Object topicOf(Object signalled) {
    return signalled instanceof byte[] name ? ByteBuffer.wrap(name) : signalled;
  }
}
