package dev.millrace.cluster.thread;

import dev.millrace.broker.internal.thread.Daemons;
import org.jspecify.annotations.Nullable;

/** Makes and awaits the threads that serve Raft's members. */
public final class RaftThreads {
  private RaftThreads() {}

  public static Thread daemon(String name, Runnable work) {
    return Daemons.create("millrace-raft-" + name, work);
  }

  public static void join(@Nullable Thread thread) {
    if (thread != null && thread != Thread.currentThread()) {
      Daemons.awaitEnd(thread);
    }
  }
}
