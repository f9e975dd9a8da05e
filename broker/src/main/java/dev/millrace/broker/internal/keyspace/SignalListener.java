package dev.millrace.broker.internal.keyspace;

/**
 * Hears which part of a value a change concerns, while the change is being made. It must not use
 * the keyspace from inside these calls.
 */
public interface SignalListener {
  /** The value under the key is a new one. */
  default void created(int database, byte[] key) {}

  /** See {@link dev.millrace.broker.internal.effect.EffectSink#signal}. */
  default void signalled(int database, byte[] key, Object topic, long position) {}

  /** See {@link dev.millrace.broker.internal.effect.EffectSink#signalLevel}. */
  default void reached(int database, byte[] key, Comparable<?> level) {}
}
