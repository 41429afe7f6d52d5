<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker">
    <property name="charset" value="UTF-8" />

    <!-- White space -->
    <module name="FileTabCharacter" />
    <module name="NewlineAtEndOfFile">
        <property name="lineSeparator" value="lf" />
    </module>
    <module name="RegexpSingleline">
        <property name="format" value="[ \t]+$" />
        <property name="message" value="Remove the space at the end of the line" />
    </module>
    <module name="RegexpMultiline">
        <property name="format" value="\n{3}|\{\n\n|\n\n *\}|\n\n\z" />
        <property name="message" value="Remove the extra blank line" />
    </module>

    <!-- Static imports -->
    <module name="RegexpSingleline">
        <property name="format" value="^import static .*\.(builder|copyOf|empty|of|valueOf);" />
        <property name="message" value="This name says nothing without its class: do not import it" />
    </module>
    <module name="RegexpSingleline">
        <property name="format" value="^(?!import ).*\b(Objects\.requireNonNull|Preconditions\.check|Verify\.verify|Immutable\w+\.toImmutable|Assertions\.assert)" />
        <property name="message" value="Import this method statically" />
    </module>

    <module name="LineLength">
        <property name="max" value="160" />
    </module>
    <!-- A query in a test reads best on one line -->
    <module name="SuppressionSingleFilter">
        <property name="checks" value="LineLength" />
        <property name="files" value="src.test" />
    </module>
    <module name="TreeWalker">
        <module name="AvoidStarImport" />
        <module name="RedundantImport" />
        <module name="UnusedImports" />
        <module name="ImportOrder">
            <property name="groups" value="*,javax,java" />
            <property name="separated" value="true" />
            <property name="option" value="bottom" />
            <property name="sortStaticImportsAlphabetically" value="true" />
        </module>

        <!-- Braces open on a line of their own for classes and methods, and at the end of the line for statements -->
        <module name="LeftCurly">
            <property name="option" value="nl" />
            <property name="tokens" value="ANNOTATION_DEF, CLASS_DEF, COMPACT_CTOR_DEF, CTOR_DEF, ENUM_DEF, INTERFACE_DEF, METHOD_DEF, RECORD_DEF" />
        </module>
        <module name="LeftCurly">
            <property name="option" value="eol" />
            <property name="tokens" value="LITERAL_CATCH, LITERAL_DO, LITERAL_ELSE, LITERAL_FINALLY, LITERAL_FOR, LITERAL_IF, LITERAL_SWITCH, LITERAL_SYNCHRONIZED, LITERAL_TRY, LITERAL_WHILE, STATIC_INIT" />
        </module>
        <module name="RightCurly">
            <property name="option" value="alone" />
            <property name="tokens" value="LITERAL_CATCH, LITERAL_ELSE, LITERAL_FINALLY, LITERAL_IF, LITERAL_TRY" />
        </module>
        <module name="NeedBraces" />

        <module name="GenericWhitespace" />
        <module name="MethodParamPad" />
        <module name="NoWhitespaceBefore" />
        <module name="ParenPad" />
        <module name="TypecastParenPad" />
        <module name="WhitespaceAfter" />
        <module name="WhitespaceAround">
            <property name="allowEmptyConstructors" value="true" />
            <property name="allowEmptyLambdas" value="true" />
            <property name="allowEmptyMethods" value="true" />
            <property name="allowEmptySwitchBlockStatements" value="true" />
            <property name="allowEmptyTypes" value="true" />
            <property name="ignoreEnhancedForColon" value="false" />
        </module>

        <module name="LambdaParameterName" />
        <module name="LocalVariableName" />
        <module name="MemberName" />
        <module name="MethodName" />
        <module name="PackageName" />
        <module name="ParameterName" />
        <module name="RecordComponentName" />
        <module name="TypeName" />

        <module name="ArrayTypeStyle" />
        <module name="EmptyStatement" />
        <module name="EqualsHashCode" />
        <module name="ModifierOrder" />
        <module name="MultipleVariableDeclarations" />
        <module name="OneStatementPerLine" />
        <module name="OneTopLevelClass" />
        <module name="SimplifyBooleanExpression" />
        <module name="StringLiteralEquality" />
        <module name="UpperEll" />
    </module>
</module>
