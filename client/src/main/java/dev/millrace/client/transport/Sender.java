package dev.millrace.client.transport;

/** Gets calls to the broker in order, and sends them again as needed. No method waits. */
interface Sender {
  void send(Call call);

  /** Fails the unanswered calls, and all later ones. */
  void close();
}
