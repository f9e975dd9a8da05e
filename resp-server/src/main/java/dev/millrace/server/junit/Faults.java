package dev.millrace.server.junit;

import dev.millrace.broker.internal.blocking.Delay;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.Interceptor;
import dev.millrace.broker.internal.session.Session;
import java.util.ArrayList;
import java.util.List;

/** Records each command from a socket, and applies the oldest fault that matches it. */
final class Faults implements Interceptor {
  final Engine engine;

  // Guarded by the engine.
  private final CommandLog log;
  private final List<Fault> faults = new ArrayList<>();
  private final List<Delay> delays = new ArrayList<>();

  /** What happens instead of a command. */
  interface Effect {
    void apply(Session session, CommandSpec spec, byte[][] args);
  }

  private static final class Fault {
    final CommandPrefix prefix;
    final Effect effect;
    long timesLeft;

    Fault(CommandPrefix prefix, Effect effect, long times) {
      this.prefix = prefix;
      this.effect = effect;
      this.timesLeft = times;
    }
  }

  Faults(Engine engine, CommandLog log) {
    this.engine = engine;
    this.log = log;
  }

  /** The engine is not held. */
  void add(CommandPrefix prefix, long times, Effect effect) {
    engine.run(() -> faults.add(new Fault(prefix, effect, times)));
  }

  void track(Delay delay) {
    delays.removeIf(earlier -> !earlier.isPending());
    delays.add(delay);
  }

  /** Returns an action that puts the present faults back after {@link #clear}. */
  Runnable checkpoint() {
    List<Fault> copies =
        faults.stream().map(each -> new Fault(each.prefix, each.effect, each.timesLeft)).toList();
    return () -> faults.addAll(copies);
  }

  void clear() {
    faults.clear();
    List<Delay> pending = List.copyOf(delays);
    delays.clear();
    pending.forEach(Delay::end);
  }

  @Override
  public boolean takesOver(Session session, byte[][] args) {
    if (session.client().isInProcess()) {
      return false;
    }
    log.add(args);
    CommandSpec spec = faults.isEmpty() ? null : engine.commands().resolve(args);
    if (spec == null) {
      return false;
    }
    for (Fault fault : faults) {
      if (fault.timesLeft > 0 && fault.prefix.matches(args)) {
        fault.timesLeft--;
        fault.effect.apply(session, spec, args);
        return true;
      }
    }
    return false;
  }
}
