package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.Session;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules of a user who may not do everything. Only the engine's holder may call. */
public interface Restrictions extends Attachment {
  /** When a command is checked, which decides the wording. */
  enum Stage {
    DIRECT,
    EXEC,
    SCRIPT
  }

  /** The rules that a session obeys, or null if it may do everything. */
  static @Nullable Restrictions of(Session session) {
    return (Restrictions) session.principal().attachment(Kind.RESTRICTIONS);
  }

  /** The error for a command that may not run, or null. A refusal is logged. */
  @Nullable String refusal(Session session, CommandSpec spec, byte[][] args, Stage stage);

  /** The error for a running command that may not also reach these keys, or null. Also logged. */
  @Nullable String refusal(Call call, List<Reach> reaches);

  /** Whether {@link #refusal} would let the command run. Nothing is logged. */
  boolean permits(Session session, CommandSpec spec, byte[][] args);

  /** Whether any rule lets the user read this key. */
  boolean mayRead(byte[] key);

  /** Whether one rule lets the user read whatever key there may be. */
  boolean mayReadEveryKey();
}
