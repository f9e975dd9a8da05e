package dev.millrace.server.cluster.raft;

import org.apache.ratis.thirdparty.com.google.common.util.concurrent.Uninterruptibles;
import org.jspecify.annotations.Nullable;

/** This package's own threads. */
final class Threads {
  private Threads() {}

  static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, "millrace-raft-" + name);
    thread.setDaemon(true);
    return thread;
  }

  static void join(@Nullable Thread thread) {
    if (thread != null && thread != Thread.currentThread()) {
      Uninterruptibles.joinUninterruptibly(thread);
    }
  }
}
