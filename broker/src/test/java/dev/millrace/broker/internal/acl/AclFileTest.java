package dev.millrace.broker.internal.acl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AclFileTest {
  @TempDir Path directory;

  @Test
  void aFileReadsAsPeopleSaveIt() throws IOException {
    write("\uFEFFuser ann on >pw +get -migrate ~a\r\n\r\n  # note\r\n\tUSER  bob\ton nopass\r\n");
    try (Broker broker = builder().config("requirepass", "root").build()) {
      assertThat(TestBroker.run(broker.connectAs("ann", "pw"), "GET a")).isEqualTo("nil");
      assertThat(TestBroker.run(broker, "ACL USERS")).isEqualTo("[\"ann\", \"bob\", \"default\"]");
      assertThatThrownBy(() -> broker.connectAs("default", "")).hasMessageContaining("WRONGPASS");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      user bob on hush    | :3: Error in applying operation number 2: Syntax error
      user bob +nonsense  | :3: Error in applying operation '+nonsense': Unknown command
      user bob (+get      | :3: Unmatched parenthesis
      user ann            | :3: Duplicate user 'ann' found
      hush                | :3 should start with user keyword
      """)
  void aBadLineIsNamedAndChangesNothing(String line, String complaint) throws IOException {
    write("user ann on nopass");
    try (Broker broker = builder().build()) {
      write("user ann off\n\n" + line);
      assertThat(TestBroker.run(broker, "ACL LOAD")).contains(complaint).doesNotContain("hush");
      broker.connectAs("ann", "").close();
    }
    assertThatThrownBy(builder()::build).hasMessageContaining(complaint);
  }

  @Test
  void aMissingFileStopsTheStartAndLeavesARunningBrokerItsUsers() throws IOException {
    write("user default off\nuser ann on >pw");
    try (Broker broker = builder().build()) {
      Files.delete(directory.resolve("users.acl"));
      assertThat(TestBroker.run(broker, "ACL LOAD")).contains("Error loading ACLs", "users.acl");
      broker.connectAs("ann", "pw").close();
      assertThatThrownBy(() -> broker.connectAs("default", "")).hasMessageContaining("WRONGPASS");
    }
    assertThatThrownBy(builder()::build).hasMessageContaining("users.acl");
  }

  @Test
  void usersInBothAFileAndTheSettingsStopTheStart() throws IOException {
    write("user ann on nopass");
    assertThatThrownBy(builder().config("user", "default off")::build)
        .hasMessageContaining("not both");
  }

  @Test
  void savingStaysInsideTheDataDirectory() throws IOException {
    write("user ann");
    String elsewhere = directory.resolve("data").toString();
    try (Broker broker = builder().config("dir", elsewhere).build()) {
      assertThat(TestBroker.run(broker, "ACL SAVE")).contains("outside the data directory");
    }
    assertThat(directory.resolve("users.acl")).hasContent("user ann");
  }

  @Test
  void whateverRulesMadeAUserItIsSavedAndLoadedUnchanged() throws IOException {
    String[] rules =
        ("on off nopass >a <a reset ~* ~k %R~k %W~* %R~* ~k) ( ) (+get (~k) &* &c & resetkeys"
                + " resetchannels +@all -@all -@read +get -config +config|get +select|0 +get|) clearselectors"
                + " ~\" ~\\ ~\u00e9 % + ((")
            .split(" ", -1);
    Random random = new Random(1);
    write("");
    try (Broker broker = builder().build()) {
      for (int user = 0; user < 500; user++) {
        String inner = rules[random.nextInt(rules.length)];
        for (int step = 0; step < 6; step++) {
          String words =
              random
                  .ints(2, 0, rules.length)
                  .mapToObj(index -> rules[index])
                  .collect(Collectors.joining(" "));
          assertThat(TestBroker.run(broker, "ACL SETUSER u" + user + " " + words))
              .matches("OK|-ERR (Error in|Unmatched).*");
        }
        TestBroker.run(broker, "ACL SETUSER u" + user + " (" + inner + " )");
      }
      Reply before = broker.call("ACL", "LIST");
      broker.call("ACL", "SAVE");
      broker.call("CONFIG", "SET", "acl-pubsub-default", "allchannels");
      broker.call("ACL", "LOAD");
      assertThat(broker.call("ACL", "LIST")).isEqualTo(before);
    }
  }

  private void write(String text) throws IOException {
    Files.writeString(directory.resolve("users.acl"), text);
  }

  private BrokerBuilder builder() {
    return Broker.builder()
        .config("appendonly", "no")
        .config("save", "")
        .directory(directory)
        .config("aclfile", directory.resolve("users.acl").toString());
  }
}
