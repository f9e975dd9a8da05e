package dev.millrace.broker.internal.acl;

import static dev.millrace.broker.internal.cluster.Overrides.DELETED;
import static dev.millrace.broker.internal.session.Accounts.DEFAULT_USER;

import dev.millrace.broker.internal.cluster.Overrides;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The users of a cluster's replica: those that its node declares, with the cluster's {@link
 * Overrides} on top. The methods that return overrides change nothing here. Only the engine's
 * holder may call.
 */
public final class SharedUsers {
  private static final Logger LOG = LoggerFactory.getLogger(SharedUsers.class);

  /**
   * A deleted user is remembered even if this node does not declare it, since another may. Only the
   * latest are, or short-lived users would fill the catalog.
   */
  private static final int MAX_UNDECLARED_DELETIONS = 256;

  private final Users users;
  private Map<String, String> adopted = Map.of();

  public SharedUsers(Users users) {
    this.users = users;
  }

  /** As {@link Users#change}. */
  public Overrides change(Overrides before, String name, List<String> rules) {
    User user = users.changed(name, find(before, name), rules);
    return before.changeUsers(all -> all.put(name, user.rules()));
  }

  /** As {@link Users#applyRequirepass}. */
  public Overrides requirePassword(Overrides before, String password) {
    return change(before, DEFAULT_USER, Users.passwordRules(password));
  }

  public boolean exists(Overrides overrides, String name) {
    return find(overrides, name) != null;
  }

  /** As {@link Users#delete}. */
  public Overrides delete(Overrides before, Set<String> names) {
    Users.requireRemovable(names);
    return before.changeUsers(all -> markDeleted(all, names));
  }

  /** Makes these the only users. If {@code default} is not among them, it stays as it is. */
  public Overrides replace(Overrides before, Map<String, User> loaded) {
    Set<String> others = new HashSet<>(before.users().keySet());
    others.addAll(users.declared().keySet());
    others.removeAll(loaded.keySet());
    others.remove(DEFAULT_USER);
    return before.changeUsers(
        all -> {
          loaded.forEach((name, user) -> all.put(name, user.rules()));
          markDeleted(all, others);
        });
  }

  /** Puts the cluster's users into effect, for open sessions too. */
  public void adopt(Overrides overrides) {
    if (overrides.users().equals(adopted)) {
      return;
    }
    Map<String, User> all = new TreeMap<>(users.declared());
    overrides
        .users()
        .forEach(
            (name, rules) -> {
              boolean isNew = !rules.equals(adopted.get(name));
              User declared = all.get(name);
              if (isNew && declared != null && !declared.rules().equals(rules)) {
                LOG.info(
                    "The user '{}' is as a command set it, not as this node declares it", name);
              }
              all.compute(name, (unused, old) -> isNew ? parse(name, rules) : users.find(name));
            });
    users.replaceAll(all);
    adopted = overrides.users();
  }

  private void markDeleted(Map<String, String> all, Set<String> names) {
    for (String name : names) {
      if (Users.isName(name) && !DELETED.equals(all.get(name))) {
        // The map is in the order of insertion, so this makes the deletion the latest.
        all.remove(name);
        all.put(name, DELETED);
      }
    }
    List<String> undeclared =
        all.keySet().stream()
            .filter(name -> DELETED.equals(all.get(name)) && !users.declared().containsKey(name))
            .toList();
    undeclared.stream()
        .limit(Math.max(0, undeclared.size() - MAX_UNDECLARED_DELETIONS))
        .forEach(all::remove);
  }

  private @Nullable User find(Overrides overrides, String name) {
    String rules = overrides.users().get(name);
    return rules == null ? users.declared().get(name) : parse(name, rules);
  }

  private @Nullable User parse(String name, String rules) {
    if (rules.equals(DELETED)) {
      return null;
    }
    User user = users.blankUser(name);
    try {
      Rules.applyLine(user, Rules.words(rules));
      return user;
    } catch (RuleException e) {
      // A newer release may name a command that this one lacks. Half of the rules could allow more
      // than all of them do.
      LOG.error("The user '{}' is off on this node: {}", name, e.getMessage());
      return users.blankUser(name);
    }
  }
}
