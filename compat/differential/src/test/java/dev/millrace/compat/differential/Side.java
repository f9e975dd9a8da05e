package dev.millrace.compat.differential;

import dev.millrace.compat.differential.Scenario.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One server's part in one scenario: its clients, and a listener to every notification. */
final class Side implements AutoCloseable {
  private final List<Client> clients = new ArrayList<>();
  private final Connection listener;

  Side(Server server, int protocol) throws IOException {
    for (int i = 0; i < Scenario.CLIENTS; i++) {
      clients.add(new Client(server, protocol));
    }
    listener = server.connect();
    listener.call("HELLO", Integer.toString(protocol));
    listener.call("PSUBSCRIBE", "__*");
  }

  Client client(int index) {
    return clients.get(index);
  }

  /** Returns what each client received because of the command, and last what the listener did. */
  List<Output> run(int client, Command command) throws IOException {
    boolean mayReadAgain = clients.stream().anyMatch(Client::isBlockedOnStreams);
    Frame reply = client(client).run(command);
    List<Frame> notifications = new ArrayList<>();
    if (Step.isLapse(command) && Frame.scalar(':', "1").equals(reply)) {
      while (notifications.stream().noneMatch(frame -> frame.texts().contains("expired"))) {
        notifications.add(listener.read());
      }
    }
    List<Output> outputs = new ArrayList<>();
    for (Client each : clients) {
      outputs.add(each.collect());
    }
    notifications.addAll(listener.drain());
    if (mayReadAgain) {
      // Each server chooses when to try a blocked XREAD again, and every try reports its misses.
      notifications.removeIf(
          frame -> frame.texts().stream().anyMatch(text -> text.endsWith("keymiss")));
    }
    outputs.add(Output.heard(notifications));
    return outputs;
  }

  @Override
  public void close() throws IOException {
    try (listener) {
      listener.send(Command.of("PUNSUBSCRIBE"));
      listener.drain();
      for (Client client : clients) {
        client.close();
      }
    }
  }
}
