package dev.millrace.cluster.raft;

import dev.millrace.broker.internal.thread.Daemons;
import org.jspecify.annotations.Nullable;

/** This package's own threads. */
final class Threads {
  private Threads() {}

  static Thread daemon(String name, Runnable work) {
    return Daemons.create("millrace-raft-" + name, work);
  }

  static void join(@Nullable Thread thread) {
    if (thread != null && thread != Thread.currentThread()) {
      Daemons.awaitEnd(thread);
    }
  }
}
