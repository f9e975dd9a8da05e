package dev.millrace.spring.internal.connection;

import dev.millrace.client.transport.Transport;

/** The way to the application's broker. */
public interface BrokerAccess {
  /** Opens a transport, which the caller closes. */
  Transport connect();
}
