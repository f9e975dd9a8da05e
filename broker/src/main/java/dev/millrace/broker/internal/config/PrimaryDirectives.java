package dev.millrace.broker.internal.config;

import static dev.millrace.broker.internal.config.Setting.Use.AT_START;
import static dev.millrace.broker.internal.config.Setting.Use.LIVE;

import java.util.List;
import java.util.Optional;

/** The settings for following a Redis or Valkey primary. Valkey's names are aliases. */
public final class PrimaryDirectives {
  public static final Setting<Optional<PrimaryAddress>> REPLICAOF =
      new Setting<>("replicaof slaveof", AT_START, PrimaryAddress.SYNTAX, "");
  public static final Setting<String> PASSWORD =
      new Setting<>("masterauth primaryauth", LIVE, Syntax.TEXT, "");
  public static final Setting<String> USER =
      new Setting<>("masteruser primaryuser", LIVE, Syntax.TEXT, "");
  public static final Setting<Long> TIMEOUT_SECONDS =
      new Setting<>("repl-timeout", LIVE, Syntax.integer(1, Integer.MAX_VALUE), "60");
  public static final Setting<Boolean> TLS =
      new Setting<>("tls-replication", LIVE, Syntax.YES_OR_NO, "no");

  static final List<Setting<?>> ALL = List.of(REPLICAOF, PASSWORD, USER, TIMEOUT_SECONDS, TLS);

  private PrimaryDirectives() {}
}
