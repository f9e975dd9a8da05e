package dev.millrace.cluster.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * One shard.
 *
 * @param number what operators call it
 * @param preferred the node that leads it when all is well
 * @param leader the node that last reported leading it, in {@code term}
 * @param leaving whether it is handing its slots to other shards
 */
public record ShardEntry(
    String id,
    int number,
    @JsonProperty("seats") Memberships memberships,
    String preferred,
    @Nullable String leader,
    long term,
    boolean leaving) {
  public ShardEntry withMemberships(Memberships memberships) {
    return new ShardEntry(id, number, memberships, preferred, leader, term, leaving);
  }

  /** A report from an earlier term changes nothing. */
  public ShardEntry ledBy(String node, long inTerm) {
    return inTerm <= term
        ? this
        : new ShardEntry(id, number, memberships, preferred, node, inTerm, leaving);
  }

  ShardEntry preferring(String node) {
    return new ShardEntry(id, number, memberships, node, leader, term, leaving);
  }

  ShardEntry asLeaving() {
    return new ShardEntry(id, number, memberships, preferred, leader, term, true);
  }

  /** The term is forgotten, since the other members may have reached a later one than this node. */
  ShardEntry restartedOn(String node) {
    return new ShardEntry(id, number, memberships, node, node, 0, leaving);
  }
}
