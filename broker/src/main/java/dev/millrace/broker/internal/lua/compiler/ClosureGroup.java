package dev.millrace.broker.internal.lua.compiler;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Statement;
import dev.millrace.broker.internal.lua.syntax.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Local functions that share one closure object.
 *
 * <p>Scripts often begin with dozens of helpers, most of which a given run never calls. If a helper
 * is declared in the outermost block of its function and is only ever called, no script can see its
 * closure. So all such helpers use the same one, which holds the upvalues of them all. Each
 * declaration adds those that are new, and a call names the code to run by itself.
 */
final class ClosureGroup {
  private final Map<FunctionBody, List<Variable>> addedUpvalues = new HashMap<>();
  private final List<Variable> upvalues = new ArrayList<>();
  private final List<Variable> holders = new ArrayList<>();

  /** Gathers the helpers that this function declares. */
  ClosureGroup(FunctionBody parent) {
    for (Statement statement : parent.statements()) {
      if (statement instanceof Statement.DeclareFunction declare
          && declare.variable().isOnlyCalled()) {
        holders.add(declare.variable());
        List<Variable> added = new ArrayList<>(declare.function().upvalues());
        added.removeAll(holders);
        added.removeAll(upvalues);
        upvalues.addAll(added);
        addedUpvalues.put(declare.function(), added);
      }
    }
  }

  Set<FunctionBody> members() {
    return addedUpvalues.keySet();
  }

  /** The variables whose value is the shared closure, in the order of their declarations. */
  List<Variable> holders() {
    return holders;
  }

  List<Variable> upvalues() {
    return upvalues;
  }

  /** The upvalues that this member is the first to need. */
  List<Variable> addedBy(FunctionBody member) {
    return requireNonNull(addedUpvalues.get(member));
  }
}
