package dev.millrace.spring.test;

import dev.millrace.client.transport.NetworkTransport;
import dev.millrace.client.transport.Transport;
import dev.millrace.server.junit.MillraceServer;
import dev.millrace.spring.internal.connection.BrokerAccess;
import dev.millrace.spring.internal.listener.Listeners;
import dev.millrace.spring.internal.outbox.JdbcOutbox;
import dev.millrace.spring.internal.outbox.OutboxRelay;
import org.springframework.beans.factory.BeanFactory;

/** Connects an application to its test's server, and keeps each test apart from the next. */
final class TestBroker implements BrokerAccess {
  private final MillraceServer server;
  private final BeanFactory beans;
  private boolean anyTestBegan;

  TestBroker(MillraceServer server, BeanFactory beans) {
    this.server = server;
    this.beans = beans;
  }

  /** It uses a socket, so that the server's faults reach the application. */
  @Override
  public Transport connect() {
    return new NetworkTransport(server.url());
  }

  synchronized void beginTest() {
    if (!anyTestBegan) {
      anyTestBegan = true;
      beans.getBeanProvider(JdbcOutbox.class).ifAvailable(JdbcOutbox::makeCommitsWait);
      beans.getBeanProvider(OutboxRelay.class).ifAvailable(this::watch);
      server.checkpoint();
    }
    beans.getBeanProvider(OutboxRelay.class).ifAvailable(OutboxRelay::start);
    beans.getBean(Listeners.class).start();
  }

  /**
   * The outbox stops too. Spring keeps this context while others run, and if they share its
   * database, it would send their jobs to its own server.
   */
  synchronized void endTest() {
    server.clearFaults();
    beans.getBean(Listeners.class).stop();
    // The first reset mends whatever kept rows in the outbox, and the second removes their jobs.
    server.reset();
    beans.getBeanProvider(OutboxRelay.class).ifAvailable(TestBroker::empty);
    server.reset();
  }

  /** A commit cannot wait for its jobs during an outage or a fault, so the server's checks do. */
  private void watch(OutboxRelay relay) {
    relay.settle();
    server.awaitAddsWith(relay::awaitSent);
  }

  private static void empty(OutboxRelay relay) {
    relay.stop();
    relay.awaitSent();
  }
}
