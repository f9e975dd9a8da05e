package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.command.Session;
import dev.millrace.broker.internal.jobs.Relatives;
import dev.millrace.broker.internal.keyspace.Database;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds a session to its user's rules. */
final class Enforcer implements Restrictions {
  private final User user;
  private final DenialLog log;

  Enforcer(User user, DenialLog log) {
    this.user = user;
    this.log = log;
  }

  @Override
  public @Nullable String refusal(Session session, CommandSpec spec, byte[][] args, Stage stage) {
    return report(session, check(session, spec, args), stage);
  }

  @Override
  public @Nullable String refusal(Call call, List<Reach> reaches) {
    Denial denial = user.check(call.spec(), call.args(), reaches);
    return report(call.session(), denial, call.isFromScript() ? Stage.SCRIPT : Stage.DIRECT);
  }

  @Override
  public boolean permits(Session session, CommandSpec spec, byte[][] args) {
    return check(session, spec, args) == null;
  }

  @Override
  public boolean mayRead(byte[] key) {
    return user.selectors().stream().anyMatch(selector -> selector.allowsKey(key, KeyUse.READ));
  }

  @Nullable Denial check(Session session, CommandSpec spec, byte[][] args) {
    Denial denial = user.check(spec, args, List.of());
    if (denial != null || !spec.has(Flag.WRITE)) {
      return denial;
    }
    List<Reach> parents = disturbedQueues(session.database(), spec, args);
    return parents.isEmpty() ? null : user.check(spec, args, parents);
  }

  /**
   * A job that is cancelled, retried or lost changes its parent. So does one that its holder ends,
   * but that is what the flow's author asked for.
   */
  private static List<Reach> disturbedQueues(Database db, CommandSpec spec, byte[][] args) {
    List<byte[]> queues = new ArrayList<>();
    switch (spec.name()) {
      case "job.cancel", "job.retry", "job.remove" ->
          queues.addAll(Relatives.queuesAbove(db, args[1], args[2]));
      case "queue.drain", "queue.clean", "queue.retry" ->
          queues.addAll(Relatives.queuesAbove(db, args[1]));
      default -> {
        // Any other kind of write may delete, move or replace a queue.
        for (KeySpec keys : spec.keys()) {
          if (spec.group() != Group.QUEUE && keys.use().writes()) {
            keys.locate(args, position -> queues.addAll(Relatives.queuesAbove(db, args[position])));
          }
        }
      }
    }
    return queues.isEmpty()
        ? List.of()
        : queues.stream().map(queue -> Reach.key(queue, KeyUse.UPDATE)).toList();
  }

  private @Nullable String report(Session session, @Nullable Denial denial, Stage stage) {
    if (denial == null) {
      return null;
    }
    log.add(session, user.name(), denial, stage);
    return denial.error(user.name(), stage);
  }
}
