package dev.millrace.server.junit;

import dev.millrace.broker.internal.engine.Engine;
import java.util.concurrent.locks.ReentrantLock;

/** Lets tests use a shared server one at a time, each from the state that was set up for them. */
final class SharedServerAccess {
  /** A part of a test class, which may throw anything. */
  interface Code {
    void run() throws Throwable;
  }

  private final MillraceServer server;
  private final Engine engine;
  private final SetUpTracker setUp;
  private final ReentrantLock test = new ReentrantLock(true);

  /** A dynamic test runs within its factory's turn, though not always on its thread. */
  private final ReentrantLock dynamicTest = new ReentrantLock(true);

  SharedServerAccess(MillraceServer server, Engine engine) {
    this.server = server;
    this.engine = engine;
    setUp = new SetUpTracker(engine);
  }

  /** Waits until no test has the server. {@link #release} must follow, on this thread. */
  void acquire() throws InterruptedException {
    if (test.isHeldByCurrentThread()) {
      throw new IllegalStateException(
          "JUnit has begun a test on the thread of a @TestFactory that is using the shared server."
              + " Use JUnit 5.12 or later, or give the factory @Execution(SAME_THREAD)");
    }
    test.lockInterruptibly();
  }

  /** Keeps what has been set up since the last test, and removes all else. */
  void prepare() {
    server.checkpoint(engine.call(setUp::end));
    server.reset();
  }

  void release() {
    try {
      server.reset();
    } finally {
      try {
        engine.run(setUp::begin);
      } finally {
        test.unlock();
      }
    }
  }

  /** JUnit is about to set up a class or an instance on this thread. */
  void expectSetUp() {
    engine.run(setUp::followThisThread);
  }

  /** Runs a {@code BeforeAll} or {@code AfterAll} method. */
  void runClassMethod(Code method) throws Throwable {
    engine.run(setUp::enterClassMethod);
    try {
      method.run();
    } finally {
      engine.run(setUp::leaveClassMethod);
    }
  }

  /**
   * Runs a dynamic test. It sees what its factory and the {@code BeforeEach} methods did, and its
   * own changes are undone.
   */
  void runDynamicTest(Code code) throws Throwable {
    dynamicTest.lockInterruptibly();
    try {
      Runnable undo = server.mark();
      try {
        code.run();
      } finally {
        undo.run();
      }
    } finally {
      dynamicTest.unlock();
    }
  }
}
