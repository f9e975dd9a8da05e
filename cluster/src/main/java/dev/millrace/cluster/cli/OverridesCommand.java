package dev.millrace.cluster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.Overrides;
import dev.millrace.cluster.admin.ClusterAdmin;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "overrides",
    description = "Lists the users and settings that commands have changed, or drops some.")
final class OverridesCommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin Access access = new Access();

  @Option(
      names = "--drop-user",
      paramLabel = "NAME",
      description =
          "Make this user again what each node's files and flags said when it started. Without a"
              + " requirepass there, 'default' then needs no password.")
  List<String> users = new ArrayList<>();

  @Option(names = "--drop-setting", paramLabel = "NAME", description = "Likewise for a setting.")
  List<String> settings = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    try (ClusterAdmin admin = access.connect(List.of())) {
      if (!users.isEmpty() || !settings.isEmpty()) {
        admin.dropOverrides(
            users.stream().map(name -> Bytes.text(name.getBytes(UTF_8))).toList(), settings);
      }
      Overrides overrides = admin.overrides();
      new TreeMap<>(overrides.users())
          .forEach(
              (name, rules) ->
                  print("user " + name, rules.equals(Overrides.DELETED) ? "(deleted)" : rules));
      new TreeMap<>(overrides.settings()).forEach(this::print);
      return Exit.OK.code;
    }
  }

  private void print(String name, String value) {
    PrintWriter out = spec.commandLine().getOut();
    out.println(new String(Bytes.of(name + " " + value), UTF_8));
  }
}
