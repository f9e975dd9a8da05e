package dev.millrace.broker.internal.pubsub;

/** Takes what clients publish to a cluster's other replicas. The engine is held. */
public interface Relay {
  void take(Message message);

  /** Whether so much waits to be sent that publishers should wait. */
  boolean isBehind();
}
