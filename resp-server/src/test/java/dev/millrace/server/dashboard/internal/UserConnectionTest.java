package dev.millrace.server.dashboard.internal;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import org.junit.jupiter.api.Test;

class UserConnectionTest {
  /** A replica without a leader holds a read back in the same way. */
  @Test
  void aCommandBehindOneThatIsHeldBackIsRefusedWithTheReason() {
    try (Broker broker = Broker.inMemory();
        UserConnection caller = UserConnection.signIn(broker, BasicCredentials.anonymous())) {
      broker.call("CLIENT", "PAUSE", 600_000);
      caller.send("TYPE", "first");
      assertThatThrownBy(() -> caller.send("TYPE", "second"))
          .isInstanceOf(HttpError.class)
          .hasMessageStartingWith("The broker holds commands back.");
    }
  }
}
