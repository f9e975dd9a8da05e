package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.keyspace.Usage;
import dev.millrace.broker.internal.session.Session;

/** Which keys a command counts as used, for the policies that evict by access. */
public final class KeyTouches {
  private KeyTouches() {}

  public static void note(Call call) {
    CommandSpec spec = call.spec();
    // A script's commands count as its caller's.
    boolean silent = call.session().principal().is(Session.Mode.NO_TOUCH);
    if (spec.has(Flag.NEVER_TOUCHES) || (silent && !spec.has(Flag.ALWAYS_TOUCHES))) {
      return;
    }
    Usage usage = call.keyspace().usage();
    for (KeySpec keys : spec.keys()) {
      keys.locate(call.args(), position -> usage.touch(call.db(), call.arg(position)));
    }
  }
}
