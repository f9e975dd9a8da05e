package dev.millrace.broker.internal.keyspace;

import java.util.function.Predicate;

/** Hears of every change to a key. It must not use the keyspace from inside these calls. */
public interface KeyListener {
  /** The key was created, changed, given a deadline, deleted or expired. */
  void keyChanged(int database, byte[] key);

  /** As {@link #keyChanged}, for a value that was changed through its own methods. */
  default void valueChanged(int database, byte[] key) {
    keyChanged(database, key);
  }

  /** The key's time is up. {@link #keyChanged} follows. */
  default void keyExpiring(byte[] key) {}

  /** Only what the value keeps beside its contents changed, such as a stream's groups. */
  default void bookkeepingChanged(int database, byte[] key) {}

  /** A flush or swap changed every key that {@code affected} accepts, during this call. */
  void keysChanged(int database, Predicate<byte[]> affected);
}
