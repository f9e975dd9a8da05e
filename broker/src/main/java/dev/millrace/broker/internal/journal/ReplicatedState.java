package dev.millrace.broker.internal.journal;

/** The engine as a journal sees it when another replica may be the one that executes. */
public interface ReplicatedState {
  /**
   * Holds the engine for an action, between two steps. The action may change what the journal
   * answers, and call {@link JournaledState#rebuild} and the other methods here.
   */
  void hold(Runnable action);

  /** Applies a record that another replica made. */
  void follow(byte[] record, int length);

  /** Gives up finished work if room is short, without waiting for the next command. */
  void makeRoom();

  /** Says that this replica has begun to lead, so that leases start afresh and timers fire. */
  void promote();

  /** Says that it no longer leads, which ends the connections of blocked commands. */
  void demote();
}
