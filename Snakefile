# Did this change make it slower?  snakemake --cores all compare


include: "workflow/rules/common.smk"
include: "workflow/rules/checkout.smk"
include: "workflow/rules/configure.smk"
include: "workflow/rules/build.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/parse.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/routine.smk"
include: "workflow/rules/nightly.smk"
