// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/command.h"

// Each subcommand is described, and run, in the file of its name.
namespace cudaseg::app
{
Command
DescribeWatershed();
Command
DescribeGrow();
Command
DescribeTune();
Command
DescribeNuclei();
Command
DescribeRaytrace();
Command
DescribeMeasure();
Command
DescribeScore();
Command
DescribeInfo();

inline std::vector<Command>
DescribeCommands()
{
  return { DescribeWatershed(), DescribeGrow(),    DescribeTune(),  DescribeNuclei(),
           DescribeRaytrace(),  DescribeMeasure(), DescribeScore(), DescribeInfo() };
}
} // namespace cudaseg::app
