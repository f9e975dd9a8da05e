package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.List;

/** A load that every product gets unchanged. */
interface Workload {
  /** What selects it on the command line, such as {@code commands/p128}. */
  String name();

  /** Loads an empty server once, for a few seconds at most. */
  List<Figure> run(Server server) throws IOException, InterruptedException;

  /** How many untimed rounds Millrace needs after the cold one, until its JIT compiler is done. */
  default int warmUps() {
    return 0;
  }

  /** All three, unless the load has no counterpart on the peers. */
  default List<Product> products() {
    return List.of(Product.values());
  }

  /** The levels of durability that it is worth running under. */
  default List<Storage> storages() {
    return List.of(Storage.EVERYSEC);
  }
}
