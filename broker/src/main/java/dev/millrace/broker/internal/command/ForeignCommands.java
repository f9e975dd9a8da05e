package dev.millrace.broker.internal.command;

import java.util.Set;

/**
 * The commands, subcommands and ACL categories of Redis, its bundled modules and Valkey that
 * Millrace lacks. Their configurations name them, and must still start.
 */
public final class ForeignCommands {
  private static final Set<String> NAMES =
      Set.of(
          """
          @array @bloom @cms @cuckoo @json @search @tdigest @timeseries @topk
          arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget
          armset arnext arop arring arscan arseek arset
          vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim
          clusterscan commandlog delifeq failover module psync trimslots
          client|capa client|import-source script|show
          cluster|addslots cluster|addslotsrange cluster|bumpepoch cluster|cancelslotmigrations
          cluster|count-failure-reports cluster|delslots cluster|delslotsrange cluster|failover
          cluster|flushslot cluster|flushslots cluster|forget cluster|getslotmigrations cluster|meet
          cluster|migrateslots cluster|migration cluster|replicate cluster|reset cluster|saveconfig
          cluster|set-config-epoch cluster|setslot cluster|slot-stats cluster|syncslots
          """
              .split("\\s+"));

  private ForeignCommands() {}

  /** The name is in lower case, as in {@code psync}, {@code client|capa} or {@code @json}. */
  public static boolean contains(String name) {
    return NAMES.contains(name);
  }
}
