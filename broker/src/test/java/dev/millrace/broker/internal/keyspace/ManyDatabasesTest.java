package dev.millrace.broker.internal.keyspace;

import static dev.millrace.broker.TestBroker.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.DataCheck;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ManyDatabasesTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"PING", "SAVE"})
  void furtherDatabasesAreStoredAndOutlastALowerSetting(String lastCommand) {
    try (Broker broker = open(50);
        BrokerConnection connection = broker.connect()) {
      assertThat(run(connection, "SELECT 50")).contains("out of range");
      run(connection, "SELECT 30");
      run(connection, "WATCH k");
      run(broker, "SET k v EX 1000");
      run(broker, "MOVE k 30");
      run(connection, "MULTI");
      assertThat(run(connection, "EXEC")).isEqualTo("nil");
      run(connection, "SWAPDB 30 49");
      assertThat(run(broker, "INFO keyspace")).contains("db49:keys=1,expires=1");
      run(broker, lastCommand);
    }
    open(16).close();
    assertThat(DataCheck.of(directory).keys()).isEqualTo(1);
    try (Broker broker = open(50);
        BrokerConnection connection = broker.connect()) {
      run(connection, "SELECT 49");
      assertThat(run(connection, "GET k")).isEqualTo("\"v\"");
      run(broker, "FLUSHALL");
      assertThat(run(connection, "DBSIZE")).isEqualTo("0");
    }
  }

  private Broker open(int databases) {
    return Broker.builder().directory(directory).config("databases", "" + databases).build();
  }
}
