package dev.millrace.cluster.catalog;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.millrace.cluster.catalog.Seat.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The members of a Raft group, with those that are on their way in or out. */
public record Seats(@JsonValue List<Seat> all) {
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Seats {
    all = List.copyOf(all);
  }

  static Seats founding(List<String> nodes) {
    return new Seats(nodes.stream().map(node -> Seat.on(node, Phase.VOTING)).toList());
  }

  public @Nullable Seat on(String node) {
    return all.stream().filter(seat -> seat.node().equals(node)).findAny().orElse(null);
  }

  /** The nodes that the group is to have. */
  public List<String> wantedNodes() {
    return all.stream().filter(seat -> seat.phase() != Phase.LEAVING).map(Seat::node).toList();
  }

  /**
   * The members that a founder begins with. Until Raft has changed them they are the founders, and
   * from then on an empty log wins no election, whoever it takes them to be.
   */
  public List<String> founders() {
    return all.stream()
        .filter(seat -> seat.founder() || seat.phase() != Phase.JOINING)
        .map(Seat::node)
        .toList();
  }

  public boolean isChanging() {
    return all.stream().anyMatch(seat -> seat.phase() != Phase.VOTING);
  }

  /** After Raft has taken the wanted nodes as its configuration. */
  public Seats settled() {
    return new Seats(
        all.stream()
            .filter(seat -> seat.phase() != Phase.LEAVING)
            .map(seat -> seat.in(Phase.VOTING))
            .toList());
  }

  public Seats without(List<String> nodes) {
    return new Seats(all.stream().filter(seat -> !nodes.contains(seat.node())).toList());
  }

  public Seats change(String node, UnaryOperator<Seat> change) {
    return new Seats(
        all.stream().map(seat -> seat.node().equals(node) ? change.apply(seat) : seat).toList());
  }

  Seats moving(String from, String to) {
    List<Seat> seats = new ArrayList<>(change(from, seat -> seat.in(Phase.LEAVING)).all);
    if (on(to) == null) {
      seats.add(Seat.on(to, Phase.JOINING));
    }
    return new Seats(seats).change(to, seat -> seat.in(Phase.JOINING));
  }
}
