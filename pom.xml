<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
    <modelVersion>4.0.0</modelVersion>

    <groupId>io.trino.plugin.icebergmv</groupId>
    <artifactId>iceberg-mv-root</artifactId>
    <version>483.1-SNAPSHOT</version>
    <packaging>pom</packaging>
    <description>Iceberg materialized views for Trino</description>

    <modules>
        <module>testing-aws</module>
        <module>mv-common</module>
        <module>plugin-mv</module>
        <module>server-mv</module>
        <module>sandbox</module>
        <module>distribution</module>
    </modules>

    <properties>
        <maven.compiler.release>25</maven.compiler.release>
        <maven.compiler.parameters>true</maven.compiler.parameters>
        <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>

        <dep.iceberg.version>1.11.0</dep.iceberg.version>
        <dep.trino.version>483</dep.trino.version>

        <!-- The JUnit tag of the tests that only bin/test's long runs include -->
        <excludedGroups>long</excludedGroups>

        <root.directory>${maven.multiModuleProjectDirectory}</root.directory>
    </properties>

    <dependencyManagement>
        <dependencies>
            <dependency>
                <groupId>io.trino</groupId>
                <artifactId>trino-root</artifactId>
                <version>${dep.trino.version}</version>
                <type>pom</type>
                <scope>import</scope>
            </dependency>

            <dependency>
                <groupId>software.amazon.awssdk</groupId>
                <artifactId>athena</artifactId>
                <version>2.44.4</version>
            </dependency>

            <dependency>
                <groupId>software.amazon.awssdk</groupId>
                <artifactId>lakeformation</artifactId>
                <!-- As in Iceberg's AWS bundle. A service client runs on any later core of the SDK, which Trino chooses -->
                <version>2.44.4</version>
            </dependency>
        </dependencies>
    </dependencyManagement>

    <dependencies>
        <dependency>
            <groupId>org.jspecify</groupId>
            <artifactId>jspecify</artifactId>
            <version>1.0.0</version>
        </dependency>
    </dependencies>

    <build>
        <finalName>${project.artifactId}</finalName>

        <pluginManagement>
            <plugins>
                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-assembly-plugin</artifactId>
                    <version>3.7.1</version>
                </plugin>

                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-clean-plugin</artifactId>
                    <version>3.4.1</version>
                </plugin>

                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-compiler-plugin</artifactId>
                    <version>3.14.1</version>
                </plugin>

                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-dependency-plugin</artifactId>
                    <version>3.8.1</version>
                </plugin>

                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-jar-plugin</artifactId>
                    <version>3.4.2</version>
                </plugin>

                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-resources-plugin</artifactId>
                    <version>3.3.1</version>
                </plugin>

                <plugin>
                    <groupId>org.apache.maven.plugins</groupId>
                    <artifactId>maven-surefire-plugin</artifactId>
                    <version>3.5.6</version>
                    <configuration>
                        <argLine>
                            -Xms3g -Xmx6g -Xmn1500m -XX:+UseSerialGC -XX:MetaspaceSize=1g -XX:ReservedCodeCacheSize=512m -XX:+ExitOnOutOfMemoryError
                            -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote
                            --add-modules=jdk.incubator.vector --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED
                            -Djdk.attach.allowAttachSelf=true -Duser.timezone=UTC -Dairlift.quiet=true
                        </argLine>
                        <environmentVariables>
                            <AWS_EC2_METADATA_DISABLED>true</AWS_EC2_METADATA_DISABLED>
                            <!-- Test servers, in this JVM or another, live too briefly to repay the optimizing compiler -->
                            <JDK_JAVA_OPTIONS>-XX:TieredStopAtLevel=1</JDK_JAVA_OPTIONS>
                        </environmentVariables>
                        <systemPropertyVariables>
                            <sandbox.checkout>${root.directory}</sandbox.checkout>
                            <sandbox.build>${root.directory}</sandbox.build>
                        </systemPropertyVariables>
                        <!-- One JVM spends much of its time waiting for Trino to schedule queries -->
                        <forkCount>2</forkCount>
                        <redirectTestOutputToFile>true</redirectTestOutputToFile>
                    </configuration>
                </plugin>
            </plugins>
        </pluginManagement>
    </build>

    <profiles>
        <profile>
            <!-- The build of bin/sandbox: no checks, and a folder of its own, so that it can run beside bin/test -->
            <id>quick</id>
            <activation>
                <property>
                    <name>quick</name>
                </property>
            </activation>
            <properties>
                <maven.test.skip>true</maven.test.skip>
            </properties>
            <build>
                <directory>${root.directory}/.sandbox/build/${project.artifactId}/target</directory>
            </build>
        </profile>

        <profile>
            <id>checks</id>
            <activation>
                <property>
                    <name>!quick</name>
                </property>
            </activation>
            <build>
                <plugins>
                    <plugin>
                        <groupId>org.apache.maven.plugins</groupId>
                        <artifactId>maven-checkstyle-plugin</artifactId>
                        <version>3.6.0</version>
                        <configuration>
                            <configLocation>${root.directory}/src/checkstyle.xml</configLocation>
                            <includeTestSourceDirectory>true</includeTestSourceDirectory>
                            <includeResources>false</includeResources>
                            <includeTestResources>false</includeTestResources>
                        </configuration>
                        <dependencies>
                            <dependency>
                                <groupId>com.puppycrawl.tools</groupId>
                                <artifactId>checkstyle</artifactId>
                                <version>13.5.0</version>
                            </dependency>
                        </dependencies>
                        <executions>
                            <execution>
                                <phase>validate</phase>
                                <goals>
                                    <goal>check</goal>
                                </goals>
                            </execution>
                        </executions>
                    </plugin>

                    <plugin>
                        <groupId>org.apache.maven.plugins</groupId>
                        <artifactId>maven-compiler-plugin</artifactId>
                        <executions>
                            <execution>
                                <id>default-compile</id>
                                <configuration>
                                    <compilerArgs>
                                        <arg>-XDcompilePolicy=simple</arg>
                                        <arg>--should-stop=ifError=FLOW</arg>
                                        <arg>-Xmaxerrs</arg>
                                        <arg>500</arg>
                                        <!-- A finding either fails the build or is not shown -->
                                        <arg>
                                            -Xplugin:ErrorProne -XepDisableAllWarnings
                                            -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.trino.plugin.icebergmv,io.trino.server.mv
                                            -Xep:BadInstanceof:ERROR -Xep:ClassCanBeStatic:ERROR -Xep:DefaultCharset:ERROR
                                            -Xep:EqualsIncompatibleType:ERROR -Xep:FallThrough:ERROR -Xep:IntLongMath:ERROR
                                            -Xep:MissingOverride:ERROR -Xep:NarrowingCompoundAssignment:ERROR -Xep:StreamResourceLeak:ERROR
                                            -Xep:StringCaseLocaleUsage:ERROR -Xep:UnusedMethod:ERROR -Xep:UnusedVariable:ERROR
                                        </arg>
                                    </compilerArgs>
                                    <annotationProcessorPaths>
                                        <path>
                                            <groupId>com.google.errorprone</groupId>
                                            <artifactId>error_prone_core</artifactId>
                                            <version>2.50.0</version>
                                        </path>
                                        <path>
                                            <groupId>com.uber.nullaway</groupId>
                                            <artifactId>nullaway</artifactId>
                                            <version>0.13.8</version>
                                        </path>
                                    </annotationProcessorPaths>
                                </configuration>
                            </execution>
                        </executions>
                    </plugin>
                </plugins>
            </build>
        </profile>
    </profiles>
</project>
