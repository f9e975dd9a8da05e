package dev.millrace.server.junit;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.CommandObserver;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.KeyListener;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys that are set up between two tests, as by an application that starts then.
 *
 * <p>Not every change in that time is set-up. The last test's handlers may still be at work, and
 * timers fire. So a change counts only if it comes from a connection that is newer than that test,
 * from JUnit's own thread, or during a {@code BeforeAll} or {@code AfterAll} method.
 *
 * <p>Guarded by the engine.
 */
final class SetUpTracker implements CommandObserver, KeyListener {
  private final Engine engine;
  private final Set<SavedKeys.Name> keys = new HashSet<>();
  private final Set<Integer> wholeDatabases = new HashSet<>();
  private boolean anyTestRan;
  private long lastOldSessionId;
  private @Nullable Thread junitThread;
  private int classMethodsRunning;
  private boolean counting;

  SetUpTracker(Engine engine) {
    this.engine = engine;
  }

  /** Starts tracking, when a test has ended on this thread. */
  void begin() {
    if (!anyTestRan) {
      anyTestRan = true;
      engine.keyspace().addListener(this);
    }
    lastOldSessionId = engine.sessions().totalOpened();
    followThisThread();
    engine.dispatcher().addObserver(this);
  }

  /**
   * Stops tracking, when a test begins. Returns a test for the keys that were set up. Before the
   * first test, all keys count.
   */
  Predicate<SavedKeys.Name> end() {
    if (!anyTestRan) {
      return name -> true;
    }
    engine.dispatcher().removeObserver(this);
    counting = false;
    Set<SavedKeys.Name> names = Set.copyOf(keys);
    Set<Integer> databases = Set.copyOf(wholeDatabases);
    keys.clear();
    wholeDatabases.clear();
    return name -> names.contains(name) || databases.contains(name.database());
  }

  void followThisThread() {
    junitThread = Thread.currentThread();
  }

  void enterClassMethod() {
    classMethodsRunning++;
  }

  void leaveClassMethod() {
    classMethodsRunning--;
  }

  @Override
  public void before(Call call) {
    if (!call.isNested()) {
      counting =
          classMethodsRunning > 0
              || call.session().id() > lastOldSessionId
              || Thread.currentThread().equals(junitThread);
    }
  }

  @Override
  public void after(Call call) {
    counting &= call.isNested();
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    if (counting) {
      keys.add(new SavedKeys.Name(database, Bytes.text(key)));
    }
  }

  @Override
  public void bookkeepingChanged(int database, byte[] key) {
    keyChanged(database, key);
  }

  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    if (counting) {
      wholeDatabases.add(database);
    }
  }
}
