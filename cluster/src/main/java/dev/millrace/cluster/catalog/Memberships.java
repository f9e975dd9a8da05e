package dev.millrace.cluster.catalog;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.millrace.cluster.catalog.Membership.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The members of a Raft group, with those that are on their way in or out. */
public record Memberships(@JsonValue List<Membership> all) {
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Memberships {
    all = List.copyOf(all);
  }

  static Memberships founding(List<String> nodes) {
    return new Memberships(nodes.stream().map(node -> Membership.on(node, Phase.VOTING)).toList());
  }

  public @Nullable Membership on(String node) {
    return all.stream().filter(membership -> membership.node().equals(node)).findAny().orElse(null);
  }

  /** The nodes that the group is to have. */
  public List<String> wantedNodes() {
    return all.stream()
        .filter(membership -> membership.phase() != Phase.LEAVING)
        .map(Membership::node)
        .toList();
  }

  /**
   * The members with which a founder starts its group. Until Raft has changed the members, these
   * are exactly the founders. After that it does not matter whom the list names, because a member
   * with an empty log wins no election.
   */
  public List<String> founders() {
    return all.stream()
        .filter(membership -> membership.founder() || membership.phase() != Phase.JOINING)
        .map(Membership::node)
        .toList();
  }

  public boolean isChanging() {
    return all.stream().anyMatch(membership -> membership.phase() != Phase.VOTING);
  }

  /** After Raft has taken the wanted nodes as its configuration. */
  public Memberships settled() {
    return new Memberships(
        all.stream()
            .filter(membership -> membership.phase() != Phase.LEAVING)
            .map(membership -> membership.in(Phase.VOTING))
            .toList());
  }

  public Memberships without(List<String> nodes) {
    return new Memberships(
        all.stream().filter(membership -> !nodes.contains(membership.node())).toList());
  }

  public Memberships change(String node, UnaryOperator<Membership> change) {
    return new Memberships(
        all.stream()
            .map(
                membership ->
                    membership.node().equals(node) ? change.apply(membership) : membership)
            .toList());
  }

  Memberships moving(String from, String to) {
    return change(from, membership -> membership.in(Phase.LEAVING)).adding(to);
  }

  Memberships adding(String node) {
    List<Membership> memberships = new ArrayList<>(all);
    if (on(node) == null) {
      memberships.add(Membership.on(node, Phase.JOINING));
    }
    return new Memberships(memberships).change(node, membership -> membership.in(Phase.JOINING));
  }

  /** The nodes that the group has had before any change that is under way. */
  public List<String> formerNodes() {
    return all.stream()
        .filter(membership -> membership.phase() != Phase.JOINING)
        .map(Membership::node)
        .toList();
  }
}
