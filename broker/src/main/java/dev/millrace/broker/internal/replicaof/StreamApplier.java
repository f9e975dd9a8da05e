package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.session.SilentSink;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs a primary's commands inside the step that is under way. Nothing expires for them, since the
 * primary sends a deletion when its own clock says so. The engine is held.
 */
final class StreamApplier implements Client {
  private final Engine engine;
  private final Session session;
  private @Nullable String error;
  private final ReplySink replies =
      new SilentSink(() -> false) {
        @Override
        public void error(String text) {
          error = text;
        }
      };

  StreamApplier(Engine engine) {
    this.engine = engine;
    session = engine.sessions().openUnlisted(this);
  }

  /**
   * Runs commands in a database, and returns the one that they leave selected.
   *
   * @throws CannotApply at the first that fails; those before it stay applied
   */
  int apply(int database, List<PrimaryCommand> commands) {
    session.select(database);
    engine.status().setApplyingForPrimary(true);
    try {
      commands.forEach(this::apply);
    } finally {
      engine.status().setApplyingForPrimary(false);
    }
    return session.databaseIndex();
  }

  /** Removes what a full copy replaces. */
  void removeAll() {
    apply(0, List.of(command("FLUSHALL"), command("FUNCTION", "FLUSH")));
  }

  @Override
  public ReplySink replies() {
    return replies;
  }

  @Override
  public void seal(long position) {}

  @Override
  public void deliver() {}

  @Override
  public void disconnect(boolean orderly) {}

  private void apply(PrimaryCommand command) {
    byte[][] args = command.args();
    CommandSpec spec = engine.commands().resolveDeclared(args);
    if (spec == null || !spec.accepts(args.length)) {
      throw cannotApply(null, args, "Millrace has no such command");
    }
    // A primary changes data, publishes, and selects. It has no say in this server's users or
    // settings.
    if (spec.has(Flag.ADMIN)
        || spec.has(Flag.BLOCKING)
        || spec.has(Flag.NO_AUTH)
        || spec.has(Flag.WHILE_SUBSCRIBED)) {
      throw cannotApply(spec, args, "no primary should send it");
    }
    error = null;
    engine.dispatcher().runNested(session, spec, args);
    if (error != null) {
      throw cannotApply(spec, args, error);
    }
  }

  private CannotApply cannotApply(@Nullable CommandSpec spec, byte[][] args, String cause) {
    List<byte[]> named = new ArrayList<>(List.of(args[0]));
    if (spec != null) {
      spec.keys().forEach(keys -> keys.locate(args, at -> named.add(args[at])));
    } else if (args.length > 1) {
      named.add(args[1]);
    }
    return new CannotApply(
        PrimaryCommand.describe(named)
            + " in database "
            + session.databaseIndex()
            + " failed: "
            + cause);
  }

  private static PrimaryCommand command(String... words) {
    return new PrimaryCommand(List.of(words).stream().map(Bytes::of).toArray(byte[][]::new));
  }
}
