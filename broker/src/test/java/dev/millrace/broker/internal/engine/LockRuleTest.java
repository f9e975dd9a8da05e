package dev.millrace.broker.internal.engine;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.session.Session;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** With assertions on, a thread that breaks the rule of the engine's lock fails at once. */
class LockRuleTest {
  private static final byte[][] PING = {Bytes.of("PING")};

  private final Broker broker = Broker.inMemory();
  private final Engine engine = broker.unwrap(Engine.class);

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void dispatchingNeedsTheEngine() {
    Session session = openSession();
    assertNotHeld(() -> engine.dispatcher().execute(session, PING));
  }

  @Test
  void changingAKeyNeedsTheEngine() {
    broker.call("SET", "k", "v");
    assertNotHeld(() -> engine.keyspace().database(0).deleteAndAnnounce(Bytes.of("k")));
  }

  @Test
  void endingABatchNeedsTheEngine() {
    assertNotHeld(engine::exit);
  }

  @Test
  void anotherThreadsHoldDoesNotCount() {
    Session session = openSession();
    Runnable intrusion = () -> assertNotHeld(() -> engine.dispatcher().execute(session, PING));
    engine.run(() -> CompletableFuture.runAsync(intrusion).join());
  }

  @Test
  void enteringTwiceIsCaughtAndLeavesTheLockFree() {
    assertThatThrownBy(() -> engine.run(() -> broker.call("PING")))
        .isInstanceOf(AssertionError.class)
        .hasMessageEndingWith("already holds the engine");
    assertThat(CompletableFuture.supplyAsync(() -> broker.call("PING").asString()).join())
        .isEqualTo("PONG");
  }

  @Test
  void innerBatchesAreAllowedOnRequestButNotInsideEachOther() {
    engine.runWithInnerBatches(() -> broker.call("SET", "k", "v"));
    assertThat(broker.call("GET", "k").asString()).isEqualTo("v");
    assertThatThrownBy(
            () -> engine.runWithInnerBatches(() -> engine.run(() -> broker.call("PING"))))
        .hasMessageEndingWith("already holds the engine");
  }

  @Test
  void aCoroutineActsForTheHolder() {
    broker.call("EVAL", "coroutine.wrap(function() redis.call('SET', 'k', 'v') end)()", 0);
    assertThat(broker.call("GET", "k").asString()).isEqualTo("v");
  }

  @Test
  void actingForAThreadNeedsThatThreadsHoldAndEndsWithIt() {
    Thread self = Thread.currentThread();
    assertNotHeld(() -> engine.lock().actFor(self));
    engine.run(() -> engine.lock().actFor(self));
    assertNotHeld(engine.lock()::checkHeld);
  }

  private Session openSession() {
    broker.connect().call("PING");
    return engine.call(() -> requireNonNull(engine.sessions().find(1)));
  }

  private static void assertNotHeld(ThrowingCallable action) {
    assertThatThrownBy(action)
        .isInstanceOf(AssertionError.class)
        .hasMessageEndingWith("does not hold the engine");
  }
}
