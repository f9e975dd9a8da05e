package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.keyspace.Usage;
import java.util.Set;

/** Which keys a command counts as used, for the policies that evict by access. */
final class KeyTouches {
  /** These look at a key without using it, or leave that to the commands that they run. */
  private static final Set<String> ONLOOKERS =
      Set.of(
          ("exists type ttl pttl expiretime pexpiretime watch memory|usage object|encoding"
                  + " object|refcount object|idletime object|freq")
              .split(" "));

  private KeyTouches() {}

  static void note(Call call) {
    CommandSpec spec = call.spec();
    // A script's commands count as its caller's.
    Session caller = call.engine().outbox.replying();
    boolean silent = caller != null && caller.is(Session.Mode.NO_TOUCH);
    if (spec.group() == Group.SCRIPTING
        || ONLOOKERS.contains(spec.name())
        || (silent && !spec.name().equals("touch"))) {
      return;
    }
    Usage usage = call.engine().keyspace().usage();
    for (KeySpec keys : spec.keys()) {
      keys.locate(call.args(), position -> usage.touch(call.db(), call.arg(position)));
    }
  }
}
