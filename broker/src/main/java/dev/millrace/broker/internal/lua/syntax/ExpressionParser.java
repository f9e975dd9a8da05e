package dev.millrace.broker.internal.lua.syntax;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Parses expressions, by operator priority. */
final class ExpressionParser {
  private final Parser parser;
  private final Tokens tokens;
  private final Nesting nesting;

  /** Equal strings in a chunk are one object, so that table lookups mostly compare references. */
  private final Map<LuaString, LuaString> strings = new HashMap<>();

  private boolean endedInParentheses;

  ExpressionParser(Parser parser, Tokens tokens, Nesting nesting) {
    this.parser = parser;
    this.tokens = tokens;
    this.nesting = nesting;
  }

  Expression expression() {
    return operation(0);
  }

  List<Expression> list() {
    List<Expression> list = new ArrayList<>();
    do {
      list.add(expression());
      parser.scope().holdTemporaries(1);
    } while (tokens.accept(Token.COMMA));
    parser.scope().holdTemporaries(-list.size());
    return list;
  }

  Expression name() {
    String name = tokens.expectName();
    Variable variable = parser.scope().resolve(name);
    return variable != null
        ? new Expression.Local(variable)
        : new Expression.Global(intern(LuaString.of(name)), tokens.lastLine());
  }

  /** Parses a dot or colon, and the name after it. */
  Expression field(Expression table) {
    tokens.advance();
    Expression key = new Expression.Constant(nameAsString());
    return new Expression.Index(table, key, tokens.lastLine());
  }

  /** Parses a name or an expression in parentheses, with all the indexing and calls after it. */
  Expression suffixed() {
    int siblings = nesting.startChain();
    boolean parenthesised = tokens.current() == Token.OPEN_PAREN;
    Expression result = primary();
    for (Expression longer = suffix(result); longer != null; longer = suffix(result)) {
      result = longer;
      parenthesised = false;
      nesting.grow();
    }
    nesting.endChain(siblings);
    endedInParentheses = parenthesised;
    return result;
  }

  /** Checks that what {@link #suffixed} has just returned can be assigned to. */
  Expression assignable(Expression target) {
    if (endedInParentheses || target instanceof Expression.Call) {
      throw tokens.error("syntax error");
    }
    return target;
  }

  private Expression operation(int priority) {
    int siblings = nesting.enter();
    Expression left = unary();
    Operator operator = Operator.of(tokens.current());
    while (operator != null && operator.leftPriority > priority) {
      tokens.advance();
      left = combine(operator, left, operation(operator.rightPriority));
      nesting.grow();
      operator = Operator.of(tokens.current());
    }
    nesting.leave(siblings);
    return left;
  }

  private Expression combine(Operator operator, Expression left, Expression right) {
    if (operator != Operator.CONCAT) {
      return new Expression.Binary(operator, left, right, tokens.lastLine());
    }
    List<Expression> pieces = new ArrayList<>(List.of(left));
    pieces.addAll(right instanceof Expression.Concat chain ? chain.pieces() : List.of(right));
    return new Expression.Concat(pieces, tokens.lastLine());
  }

  private Expression unary() {
    Token token = tokens.current();
    if (token != Token.NOT && token != Token.MINUS && token != Token.HASH) {
      return simple();
    }
    tokens.advance();
    Expression operand = operation(Operator.UNARY_PRIORITY);
    if (token == Token.NOT) {
      return new Expression.Not(operand);
    }
    if (token == Token.HASH) {
      return new Expression.Length(operand, tokens.lastLine());
    }
    return operand instanceof Expression.Constant constant
            && constant.value() instanceof Double number
        ? new Expression.Constant(-number)
        : new Expression.Negate(operand, tokens.lastLine());
  }

  private Expression simple() {
    return switch (tokens.current()) {
      case NUMBER, NIL -> new Expression.Constant(tokens.advance().value());
      case STRING -> stringLiteral();
      case TRUE, FALSE -> new Expression.Constant(tokens.advance().token() == Token.TRUE);
      case DOTS -> varargs();
      case OPEN_BRACE -> table();
      case FUNCTION -> {
        tokens.advance();
        yield parser.functionBody(new FunctionBody(tokens.line()), false);
      }
      default -> suffixed();
    };
  }

  private Expression varargs() {
    FunctionBody function = parser.scope().function;
    if (!function.variadic) {
      throw tokens.error("cannot use '...' outside a vararg function");
    }
    function.argumentTable = null;
    tokens.advance();
    return new Expression.Varargs();
  }

  private Expression primary() {
    if (tokens.current() == Token.NAME) {
      return name();
    }
    if (tokens.current() != Token.OPEN_PAREN) {
      throw tokens.error("unexpected symbol");
    }
    int line = tokens.advance().line();
    Expression inner = expression();
    tokens.expectClosing(Token.CLOSE_PAREN, Token.OPEN_PAREN, line);
    return inner.isOpen() ? new Expression.FirstValue(inner) : inner;
  }

  private @Nullable Expression suffix(Expression target) {
    return switch (tokens.current()) {
      case DOT -> field(target);
      case OPEN_BRACKET -> new Expression.Index(target, bracketedKey(), tokens.lastLine());
      case COLON -> {
        tokens.advance();
        yield call(target, nameAsString());
      }
      case OPEN_PAREN, STRING, OPEN_BRACE -> call(target, null);
      default -> null;
    };
  }

  private Expression bracketedKey() {
    tokens.advance();
    Expression key = expression();
    tokens.expect(Token.CLOSE_BRACKET);
    return key;
  }

  private Expression call(Expression target, @Nullable LuaString method) {
    int line = tokens.line();
    if (method == null && target instanceof Expression.Local local) {
      local.variable().calls++;
    }
    int held = method == null ? 1 : 2;
    parser.scope().holdTemporaries(held);
    List<Expression> arguments =
        switch (tokens.current()) {
          case OPEN_PAREN -> parenthesisedArguments(line);
          case OPEN_BRACE -> List.of(table());
          case STRING -> List.of(stringLiteral());
          default -> throw tokens.error("function arguments expected");
        };
    parser.scope().holdTemporaries(-held);
    return new Expression.Call(target, method, arguments, line);
  }

  private List<Expression> parenthesisedArguments(int line) {
    if (line != tokens.lastLine()) {
      throw tokens.error("ambiguous syntax (function call x new statement)");
    }
    tokens.advance();
    List<Expression> arguments = tokens.current() == Token.CLOSE_PAREN ? List.of() : list();
    tokens.expectClosing(Token.CLOSE_PAREN, Token.OPEN_PAREN, line);
    return arguments;
  }

  private Expression table() {
    int line = tokens.advance().line();
    List<Field> fields = new ArrayList<>();
    int items = 0;
    while (tokens.current() != Token.CLOSE_BRACE) {
      boolean named = tokens.current() == Token.NAME && tokens.following() == Token.ASSIGN;
      if (named || tokens.current() == Token.OPEN_BRACKET) {
        Expression key = named ? new Expression.Constant(nameAsString()) : bracketedKey();
        tokens.expect(Token.ASSIGN);
        fields.add(new Field.Keyed(key, expression(), items, tokens.lastLine()));
      } else {
        fields.add(new Field.Item(expression(), ++items, false));
      }
      if (!tokens.accept(Token.COMMA) && !tokens.accept(Token.SEMICOLON)) {
        break;
      }
    }
    tokens.expectClosing(Token.CLOSE_BRACE, Token.OPEN_BRACE, line);
    int keyed = fields.size() - items;
    if (items > 0
        && fields.get(fields.size() - 1) instanceof Field.Item last
        && last.value().isOpen()) {
      fields.set(fields.size() - 1, new Field.Item(last.value(), items--, true));
    }
    return new Expression.Table(fields, items, keyed);
  }

  private Expression stringLiteral() {
    return new Expression.Constant(intern((LuaString) requireNonNull(tokens.advance().value())));
  }

  private LuaString nameAsString() {
    return intern(LuaString.of(tokens.expectName()));
  }

  private LuaString intern(LuaString string) {
    LuaString known = strings.putIfAbsent(string, string);
    return known == null ? string : known;
  }
}
