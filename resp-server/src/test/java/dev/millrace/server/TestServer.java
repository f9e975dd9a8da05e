package dev.millrace.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A broker, its server and their clients, which close together. */
public final class TestServer implements AutoCloseable {
  /** Each test JVM of a build has its own range. The start is random, to keep two builds apart. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(
          ThreadLocalRandom.current().nextInt(10_000, 14_000)
              + 5_000 * (Integer.getInteger("test.fork", 0) % 4));

  public final Broker broker;
  public final RespServer server;
  private final List<Wire> wires = new ArrayList<>();

  public TestServer(BrokerBuilder builder) {
    broker = builder.build();
    server = RespServer.start(broker);
  }

  public TestServer() {
    this(Broker.builder());
  }

  public TestServer(String setting, String value) {
    this(Broker.builder().config(setting, value));
  }

  public static void await(BooleanSupplier condition) {
    long deadlineNanos = System.nanoTime() + SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      assertThat(deadlineNanos - System.nanoTime()).as("time left to wait").isPositive();
      LockSupport.parkNanos(MILLISECONDS.toNanos(1));
    }
  }

  /**
   * A port for a setting that cannot be 0. It lies below the range from which the system gives out
   * ports, and is never returned twice, so nothing takes it before its test does.
   */
  public static int freePort() {
    return IntStream.generate(NEXT_PORT::getAndIncrement)
        .filter(TestServer::isFree)
        .findFirst()
        .orElseThrow();
  }

  public static boolean isFree(int port) {
    try (ServerSocket trial = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return trial.isBound();
    } catch (IOException inUse) {
      return false;
    }
  }

  public Wire connect() throws IOException {
    Wire wire = new Wire(server.port());
    wires.add(wire);
    return wire;
  }

  /** A RESP2 client that has subscribed to a channel. */
  public Wire subscribe(String channel) throws IOException {
    return connect()
        .send(Wire.array("SUBSCRIBE", channel))
        .expect("*3\r\n" + Wire.bulk("subscribe") + Wire.bulk(channel) + ":1\r\n");
  }

  public long countSessions(Predicate<Session> condition) {
    return broker
        .unwrap(Engine.class)
        .call(
            () ->
                broker.unwrap(Engine.class).sessions().listed().stream().filter(condition).count());
  }

  public void awaitSessions(long count) {
    await(() -> countSessions(session -> true) == count);
  }

  public void awaitBlocked(long count) {
    await(() -> countSessions(Session::isBlocked) == count);
  }

  @Override
  public void close() throws IOException {
    for (Wire wire : wires) {
      wire.close();
    }
    server.close();
    broker.close();
  }
}
