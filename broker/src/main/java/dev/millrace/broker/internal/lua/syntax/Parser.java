package dev.millrace.broker.internal.lua.syntax;

import dev.millrace.broker.internal.lua.value.ChunkName;
import java.util.ArrayList;
import java.util.List;

/**
 * Parses a chunk: its functions and statements here, and expressions in {@link ExpressionParser}.
 */
public final class Parser {
  /** The source nests deeper than the caller allowed for. */
  public static final class NeedsLargeStack extends RuntimeException {
    private static final long serialVersionUID = 1;

    NeedsLargeStack() {
      super(null, null, false, false);
    }
  }

  /** Lua keeps a loop's state in three hidden locals, which count towards its limit. */
  private static final int HIDDEN_LOOP_LOCALS = 3;

  private final Tokens tokens;
  private final Nesting nesting;
  private final ExpressionParser expressions;
  private int functions;
  private Scope scope;

  private Parser(Tokens tokens, int levelsThatFitTheStack) {
    this.tokens = tokens;
    this.nesting = new Nesting(tokens, levelsThatFitTheStack);
    this.scope = new Scope(new FunctionBody(0), null, tokens);
    this.expressions = new ExpressionParser(this, tokens, nesting);
  }

  /**
   * Parses a whole chunk.
   *
   * @throws LuaError if the source is not valid
   * @throws NeedsLargeStack if it nests deeper than {@code levelsThatFitTheStack}
   */
  public static FunctionBody parse(byte[] source, ChunkName chunk, int levelsThatFitTheStack) {
    Parser parser = new Parser(new Tokens(new Scanner(source, chunk)), levelsThatFitTheStack);
    parser.scope.function.variadic = true;
    FunctionBody main = parser.finishFunction();
    parser.tokens.expect(Token.EOF);
    main.chunkTokens = parser.tokens.consumed();
    main.chunkFunctions = parser.functions;
    return main;
  }

  Scope scope() {
    return scope;
  }

  /** Parses from the parameter list to {@code end}, into a function made beforehand. */
  Expression.Closure functionBody(FunctionBody function, boolean method) {
    functions++;
    Scope outer = scope;
    scope = new Scope(function, outer, tokens);
    tokens.expect(Token.OPEN_PAREN);
    if (method) {
      function.parameters.add(scope.activate(scope.declare("self"), null));
    }
    if (tokens.current() != Token.CLOSE_PAREN) {
      do {
        if (tokens.accept(Token.DOTS)) {
          function.variadic = true;
          function.argumentTable = scope.activate(scope.declare("arg"), null);
        } else if (tokens.current() == Token.NAME) {
          function.parameters.add(scope.activate(scope.declare(tokens.expectName()), null));
        } else {
          throw tokens.error("<name> or '...' expected");
        }
      } while (!function.variadic && tokens.accept(Token.COMMA));
    }
    tokens.expect(Token.CLOSE_PAREN);
    int start = tokens.consumed();
    finishFunction();
    outer.function.tokens -= tokens.consumed() - start;
    tokens.expectClosing(Token.END, Token.FUNCTION, function.line);
    scope = outer;
    return new Expression.Closure(function);
  }

  private FunctionBody finishFunction() {
    FunctionBody function = scope.function;
    int start = tokens.consumed();
    List<Statement> prologue = new ArrayList<>();
    Variable argumentTable = function.argumentTable;
    List<Statement> body = statements();
    if (argumentTable != null && function.argumentTable == null && argumentTable.uses > 0) {
      // A function that uses "..." still has the local "arg", but it is nil.
      prologue.add(new Statement.Declare(List.of(argumentTable), List.of()));
    }
    prologue.addAll(body);
    function.statements = prologue;
    function.tokens += tokens.consumed() - start;
    function.height = nesting.height();
    return function;
  }

  private List<Statement> statements() {
    int siblings = nesting.enter();
    List<Statement> statements = new ArrayList<>();
    boolean last = false;
    while (!last && !tokens.current().endsBlock()) {
      last = tokens.current() == Token.RETURN || tokens.current() == Token.BREAK;
      statements.add(statement());
      tokens.accept(Token.SEMICOLON);
    }
    nesting.leave(siblings);
    return statements;
  }

  private List<Statement> block() {
    int mark = scope.mark();
    List<Statement> statements = statements();
    scope.closeTo(mark);
    return statements;
  }

  private List<Statement> loopBody(Token opener, int line) {
    scope.loopDepth++;
    List<Statement> body = block();
    scope.loopDepth--;
    tokens.expectClosing(Token.END, opener, line);
    return body;
  }

  private Statement statement() {
    int line = tokens.line();
    return switch (tokens.current()) {
      case IF -> ifStatement(line);
      case WHILE -> whileStatement(line);
      case DO -> doStatement(line);
      case FOR -> forStatement(line);
      case REPEAT -> repeatStatement(line);
      case FUNCTION -> functionStatement(line);
      case LOCAL -> localStatement();
      case RETURN -> returnStatement();
      case BREAK -> breakStatement();
      default -> callOrAssignment();
    };
  }

  private Statement ifStatement(int line) {
    int siblings = nesting.startChain();
    List<Expression> conditions = new ArrayList<>();
    List<List<Statement>> branches = new ArrayList<>();
    do {
      tokens.advance();
      conditions.add(expressions.expression());
      tokens.expect(Token.THEN);
      branches.add(block());
    } while (tokens.current() == Token.ELSEIF);
    List<Statement> rest = tokens.accept(Token.ELSE) ? block() : List.of();
    tokens.expectClosing(Token.END, Token.IF, line);

    for (int i = conditions.size() - 1; i >= 0; i--) {
      rest = List.of(new Statement.If(conditions.get(i), branches.get(i), rest));
      nesting.grow();
    }
    nesting.endChain(siblings);
    return rest.get(0);
  }

  private Statement whileStatement(int line) {
    tokens.advance();
    Expression condition = expressions.expression();
    tokens.expect(Token.DO);
    return new Statement.While(condition, loopBody(Token.WHILE, line), line);
  }

  private Statement doStatement(int line) {
    tokens.advance();
    List<Statement> body = block();
    tokens.expectClosing(Token.END, Token.DO, line);
    return new Statement.Block(body);
  }

  private Statement repeatStatement(int line) {
    tokens.advance();
    int mark = scope.mark();
    scope.loopDepth++;
    List<Statement> body = statements();
    scope.loopDepth--;
    tokens.expectClosing(Token.UNTIL, Token.REPEAT, line);
    Expression condition = expressions.expression();
    scope.closeTo(mark);
    return new Statement.Repeat(body, condition, line);
  }

  private Statement forStatement(int line) {
    tokens.advance();
    String name = tokens.expectName();
    Token next = tokens.current();
    if (next != Token.ASSIGN && next != Token.COMMA && next != Token.IN) {
      throw tokens.error("'=' or 'in' expected");
    }
    int mark = scope.mark();
    for (int i = 0; i < HIDDEN_LOOP_LOCALS; i++) {
      scope.activate(scope.declare("(for)"), null);
    }
    Variable first = scope.declare(name);
    Statement loop =
        tokens.accept(Token.ASSIGN) ? numericFor(first, line) : genericFor(first, line);
    scope.closeTo(mark);
    return loop;
  }

  private Statement numericFor(Variable variable, int line) {
    Expression start = expressions.expression();
    tokens.expect(Token.COMMA);
    Expression limit = expressions.expression();
    Expression one = new Expression.Constant(1.0);
    Expression step = tokens.accept(Token.COMMA) ? expressions.expression() : one;
    int checkLine = tokens.expect(Token.DO).line();
    // The constant stands for the counter, which is a number whatever the bounds are.
    scope.activate(variable, one);
    return new Statement.NumericFor(
        variable, List.of(start, limit, step), loopBody(Token.FOR, line), checkLine);
  }

  private Statement genericFor(Variable first, int line) {
    List<Variable> variables = moreVariables(first);
    tokens.expect(Token.IN);
    int callLine = tokens.line();
    List<Expression> values = expressions.list();
    tokens.expect(Token.DO);
    for (Variable variable : variables) {
      scope.activate(variable, null);
    }
    return new Statement.GenericFor(variables, values, loopBody(Token.FOR, line), callLine);
  }

  private List<Variable> moreVariables(Variable first) {
    List<Variable> variables = new ArrayList<>(List.of(first));
    while (tokens.accept(Token.COMMA)) {
      variables.add(scope.declare(tokens.expectName()));
    }
    return variables;
  }

  private Statement functionStatement(int line) {
    tokens.advance();
    int siblings = nesting.startChain();
    Expression target = expressions.name();
    boolean method = false;
    while (!method && (tokens.current() == Token.DOT || tokens.current() == Token.COLON)) {
      method = tokens.current() == Token.COLON;
      target = expressions.field(target);
      nesting.grow();
    }
    nesting.endChain(siblings);
    return assignment(List.of(target), List.of(functionBody(new FunctionBody(line), method)), line);
  }

  private Statement localStatement() {
    tokens.advance();
    if (tokens.accept(Token.FUNCTION)) {
      Variable variable = scope.declare(tokens.expectName());
      FunctionBody function = new FunctionBody(tokens.line());
      scope.activate(variable, new Expression.Closure(function));
      return new Statement.DeclareFunction(variable, functionBody(function, false).function());
    }
    List<Variable> variables = moreVariables(scope.declare(tokens.expectName()));
    List<Expression> values = tokens.accept(Token.ASSIGN) ? expressions.list() : List.of();
    for (int i = 0; i < variables.size(); i++) {
      scope.activate(variables.get(i), i < values.size() ? values.get(i) : null);
    }
    return new Statement.Declare(variables, values);
  }

  private Statement returnStatement() {
    tokens.advance();
    boolean bare = tokens.current().endsBlock() || tokens.current() == Token.SEMICOLON;
    return new Statement.Return(bare ? List.of() : expressions.list());
  }

  private Statement breakStatement() {
    tokens.advance();
    if (scope.loopDepth == 0) {
      throw tokens.error("no loop to break");
    }
    return new Statement.Break();
  }

  private Statement callOrAssignment() {
    Expression first = expressions.suffixed();
    if (first instanceof Expression.Call) {
      return new Statement.Evaluate(first);
    }
    List<Expression> targets = new ArrayList<>(List.of(expressions.assignable(first)));
    while (tokens.accept(Token.COMMA)) {
      Expression target = expressions.suffixed();
      if (targets.size() > nesting.levelsLeft()) {
        throw scope.tooMany(nesting.levelsLeft(), "variables in assignment");
      }
      targets.add(expressions.assignable(target));
    }
    tokens.expect(Token.ASSIGN);
    List<Expression> values = expressions.list();
    return assignment(targets, values, tokens.lastLine());
  }

  private static Statement assignment(List<Expression> targets, List<Expression> values, int line) {
    for (int i = 0; i < targets.size(); i++) {
      if (targets.get(i) instanceof Expression.Local local) {
        local.variable().sources.add(i < values.size() ? values.get(i) : null);
      }
    }
    return new Statement.Assign(targets, values, line);
  }
}
