package dev.millrace.broker.internal.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A command that no other code has heard of gets every check from its declaration alone. */
class DeclarationTest {
  private static final String NO_KEY = "-NOPERM No permissions to access a key";

  private final TestBroker broker = new TestBroker();

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void aJobCommandThatSaysNothingNeedsTheQueuesOfParents() {
    declare(Group.QUEUE, "JOB.NEW", command -> command.flags(Flag.WRITE).key(KeyUse.UPDATE));
    broker.run("FLOW.ADD 2 top low JOB top 0 a JOB low 1 b");
    BrokerConnection ann = signIn("~low");
    assertThat(TestBroker.run(ann, "JOB.NEW low")).isEqualTo(NO_KEY);
    broker.run("ACL SETUSER ann %W~top");
    assertThat(TestBroker.run(ann, "JOB.NEW low")).isEqualTo("OK");
  }

  @Test
  void theJobCommandsThatLeaveParentsAloneNeedOnlyTheirQueue() {
    broker.run("FLOW.ADD 2 top low JOB top 0 a JOB low 1 b ID b");
    BrokerConnection ann = signIn("~low");
    for (CommandSpec spec : engine().call(() -> engine().commands().all())) {
      if (spec.group() == Group.QUEUE && spec.has(Flag.WRITE) && !spec.keys().isEmpty()) {
        String subject = spec.name().equals("flow.add") ? " 1 low" : " low b";
        String padded =
            spec.name() + subject + " x".repeat(Math.max(0, Math.abs(spec.arity()) - 3));
        String line = spec.arity() == 2 ? spec.name() + " low" : padded;
        assertThat(TestBroker.run(ann, line).equals(NO_KEY))
            .as(line)
            .isEqualTo(spec.name().matches("job.(cancel|retry|remove)|queue.(drain|clean|retry)"));
      }
    }
  }

  @Test
  void channelsAndKeysAreBothChecked() {
    declare(
        Group.LIST,
        "TELL",
        command -> command.channels(Channels.FIRST).keys(KeySpec.at(2, KeyUse.READ)));
    BrokerConnection ann = signIn("~mine &news");
    assertThat(TestBroker.run(ann, "TELL news mine")).isEqualTo("OK");
    assertThat(TestBroker.run(ann, "TELL news other")).isEqualTo(NO_KEY);
    assertThat(TestBroker.run(ann, "TELL sport mine"))
        .isEqualTo("-NOPERM No permissions to access a channel");
  }

  @Test
  void aPubSubCommandMustNameItsChannels() {
    CommandTable table = new CommandTable();
    table.defer(() -> table.family(Group.PUBSUB).add("SHOUT", 3, call -> {}).flags(Flag.PUBSUB));
    assertThatThrownBy(table::complete)
        .hasMessage("shout must declare its channels, or Channels.NONE");
  }

  @Test
  void secretsStayOutOfTheSlowLog() {
    declare(Group.SERVER, "UNLOCK", command -> command.secrets(Secrets.from(2)));
    broker.run("CONFIG SET slowlog-log-slower-than 0");
    broker.run("UNLOCK door open sesame");
    assertThat(broker.run("SLOWLOG GET 1"))
        .contains("[\"UNLOCK\", \"door\", \"(redacted)\", \"(redacted)\"]");
  }

  private void declare(Group group, String name, Consumer<Declaration> traits) {
    CommandTable table = engine().commands();
    Runnable installation =
        () -> traits.accept(table.family(group).add(name, -2, call -> call.reply().ok()));
    engine().run(() -> table.defer(installation));
  }

  private BrokerConnection signIn(String rules) {
    broker.run("ACL SETUSER ann on >secret +@all resetchannels " + rules);
    BrokerConnection ann = broker.broker().connect();
    ann.call("AUTH", "ann", "secret");
    return ann;
  }

  private Engine engine() {
    return broker.broker().unwrap(Engine.class);
  }
}
