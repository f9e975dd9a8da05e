package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.session.Session;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a session's commands against its user's rules, and logs each refusal. */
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

  @Override
  public boolean mayReadEveryKey() {
    return user.selectors().stream().anyMatch(Selector::readsEveryKey);
  }

  @Nullable Denial check(Session session, CommandSpec spec, byte[][] args) {
    Denial denial = user.check(spec, args, List.of());
    if (denial != null) {
      return denial;
    }
    List<Reach> indirect = indirectKeys(session.database(), spec, args);
    return indirect.isEmpty() ? null : user.check(spec, args, indirect);
  }

  private static List<Reach> indirectKeys(Database db, CommandSpec spec, byte[][] args) {
    if (spec.indirectKeys() != null) {
      return spec.indirectKeys().find(db, args);
    }
    return spec.has(Flag.WRITE) ? ParentQueues.ofWrittenKeys(db, spec, args) : List.of();
  }

  private @Nullable String report(Session session, @Nullable Denial denial, Stage stage) {
    if (denial == null) {
      return null;
    }
    log.add(session, user.name(), denial, stage);
    return denial.error(user.name(), stage);
  }
}
